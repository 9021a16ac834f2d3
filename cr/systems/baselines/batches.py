"""Batches of aligned damaged and clean crops."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cr.degrade.registry import KINDS
from cr.dsp.level import relative

CLEAN, FILTERED, DAMAGED, ABSENT, FOREIGN = range(len(KINDS))  # the talker is in the first three
FRESH_NOISE = np.array([0.35, 0.85, 0.0, 0.0, 0.3])  # the chance, for each kind, that a crop gets fresh interference
FRESH_SNR = (-8.0, 13.0)  # dB
NO_SPEECH = -8.0  # nats: where the talker is absent, the target is this or less
RECUT = 0.5  # the chance that a crop goes on in another sentence, so that sentences cannot be learned by heart


class Batch(NamedTuple):
    """(crops, frames, bands) relative log-mel, then the (crops, frames) kinds."""

    inputs: np.ndarray
    target: np.ndarray  # the clean speech, relative to the input's level
    kind: np.ndarray


@dataclass
class Examples:
    """Frames of damaged copies laid end to end, and of their clean partners. The log-mel may be memory-mapped."""

    inputs: np.ndarray  # (frames, bands) log-mel
    level: np.ndarray  # (frames,)
    clean: np.ndarray  # (clean frames, bands) log-mel
    clean_level: np.ndarray  # (clean frames,)
    copies: np.ndarray  # records: start, length, clean_start, gain (log power), kind, condition, weight, held_out
    bins_per_band: np.ndarray  # (bands,)

    def mean(self) -> np.ndarray:
        """(bands,) the talker's mean relative log-mel."""
        rows = slice(None, None, 1 + len(self.clean) // 20000)
        return relative(self.clean[rows], self.clean_level[rows, None]).mean(0)


class Sampler:
    """Draws batches from the training copies, or from those held out."""

    def __init__(self, examples: Examples, crops: int, frames: int, held_out: bool = False) -> None:
        self.examples, self.crops, self.frames = examples, crops, frames
        copies = examples.copies
        chosen = copies["held_out"] == held_out
        self.copies = np.sort(copies[chosen] if chosen.any() else copies, order=["condition", "start"])
        self.share = np.cumsum(self.copies["length"] * self.copies["weight"], dtype=float)
        self.noises = copies[copies["kind"] >= ABSENT]

    def _rows(self, copies: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(crops, frames) places within each copy, favouring its ends. A short copy repeats."""
        spare, margin = np.maximum(copies["length"] - self.frames, 0), self.frames // 6
        first = np.clip(rng.integers(-margin, spare + margin + 1), 0, spare)
        return (first[:, None] + np.arange(self.frames)) % copies["length"][:, None]

    def _crops(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """(crops, frames) the copy of each frame, and its place there."""
        first = self.copies[np.searchsorted(self.share, rng.random(self.crops) * self.share[-1])]
        alike = (np.searchsorted(self.copies["condition"], first["condition"], side) for side in ("left", "right"))
        second = self.copies[rng.integers(*alike)]
        recut = (rng.random(self.crops) < RECUT) & (first["kind"] == second["kind"])
        cut = np.where(recut, rng.integers(self.frames // 4, self.frames * 3 // 4 + 1, self.crops), self.frames)
        early = np.arange(self.frames) < cut[:, None]
        places = np.where(early, self._rows(first, rng), self._rows(second, rng))
        return np.where(early, first[:, None], second[:, None]), places

    def _add_noise(self, inputs: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Mix in the power domain, with a random phase in each band. Returns log-mel and the rise of the level."""
        examples, crops = self.examples, len(inputs)
        noises = self.noises[rng.integers(len(self.noises), size=crops)]
        rows = noises["start"][:, None] + self._rows(noises, rng)
        strength = (-rng.uniform(*FRESH_SNR, (crops, 1)) * np.log(10) / 10).astype(np.float32)
        noise = np.exp(0.5 * (examples.inputs[rows] + (strength - examples.level[rows])[..., None]))
        speech = np.exp(0.5 * inputs)
        phase = np.cos(np.pi * rng.random(inputs.shape, np.float32))
        coherence = np.minimum(0.9, np.sqrt(1.3 / examples.bins_per_band))
        return np.log(speech**2 + noise**2 + 2 * coherence * phase * speech * noise + 1e-12), np.logaddexp(0, strength)

    def draw(self, rng: np.random.Generator, step: int = 0) -> Batch:
        examples = self.examples
        copies, places = self._crops(rng)
        rows, clean_rows, kind = copies["start"] + places, copies["clean_start"] + places, copies["kind"].copy()
        level = examples.level[rows]
        inputs = examples.inputs[rows] - level[..., None]
        shift = np.repeat(rng.normal(0, 0.25, (self.crops, 1)), self.frames, 1).astype(np.float32)
        noisy = rng.random(self.crops) < FRESH_NOISE[kind[:, 0]]
        if noisy.any() and len(self.noises):
            inputs[noisy], rise = self._add_noise(inputs[noisy], rng)
            shift[noisy] += rise
            kind[noisy] = np.maximum(kind[noisy], DAMAGED)

        clean, present = examples.clean[clean_rows].astype(np.float32), kind < ABSENT
        target = relative(clean, (level + shift - copies["gain"])[..., None])
        target[~present] = NO_SPEECH
        return Batch(relative(inputs, shift[..., None]), target, kind)
