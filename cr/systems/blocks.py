"""Cutting a recording into blocks, and finishing each restored block at the rate of the output."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cr.dsp.framing import Framing
from cr.dsp.level import smooth
from cr.dsp.resample import fit_length, resample
from cr.dsp.stft import stft
from cr.synthesis.decisions import per_sample, stretched, top_gain

BLOCK, PAUSE_SEARCH, SHORTEST_TAIL = 24, 4, 3  # seconds
# From a block, its rate and the output's: the samples of the band that the block lacks, if it lacks any.
Filler = Callable[[np.ndarray, int, int], np.ndarray | None]


class Track(NamedTuple):
    """What a path of units says about each frame."""

    path: np.ndarray  # units, -1 where the output is not the dictionary's account of the input
    pitch: np.ndarray  # Hz, 0 if unvoiced or unknown
    confidence: np.ndarray  # 0 to 1
    share: np.ndarray  # 0 to 1: how much of the output is the dictionary's


@dataclass
class Restored:
    samples: np.ndarray
    kept: np.ndarray | None = None  # per sample, how much of the input itself is still to be added
    track: Track | None = None
    top: np.ndarray | None = None  # per frame, the gain of the input above the model's band; by default, `top_gain`
    filler: Filler | None = None


def _deepest_pause(loudness: np.ndarray, framing: Framing) -> int:
    """A frame. A pause is measured against its quieter side, or speech after a drop in level would pass for one."""
    loudness = smooth(loudness, 0.2, framing)
    sides = np.minimum(np.maximum.accumulate(loudness), np.maximum.accumulate(loudness[::-1])[::-1])
    depth, margin = loudness / (sides + 0.03 * loudness.max() + 1e-12), len(loudness) // 16
    return margin + int(depth[margin : len(depth) - margin].argmin())


def between_pauses(
    pieces: Iterable[np.ndarray], rate: int, loudness: Callable[[np.ndarray], np.ndarray], framing: Framing
) -> Iterator[np.ndarray]:
    """Blocks of bounded length, which end where the (frames,) `loudness` of audio at the framing's rate dips."""
    held, start = np.zeros(0, np.float32), (BLOCK - PAUSE_SEARCH) * rate
    for piece in pieces:
        held = np.concatenate([held, piece], dtype=np.float32)
        while len(held) > (BLOCK + SHORTEST_TAIL) * rate:
            frame = _deepest_pause(loudness(resample(held[start : BLOCK * rate], rate, framing.rate)), framing)
            cut = start + frame * framing.hop * rate // framing.rate
            yield held[:cut]
            held = held[cut:]
    yield held


def at_rate(
    restored: Restored, heard: np.ndarray, block: np.ndarray, rate: int, output_rate: int, framing: Framing
) -> Restored:
    """Finish a block, which was `heard` at the framing's rate. It stays below full scale.

    This adds what is kept of the input, with all its bandwidth, and what the input holds or lacks above that rate.
    """
    length = round(len(block) * output_rate / rate)
    samples, gain = restored.samples, None if restored.kept is None else stretched(restored.kept, length)
    if min(rate, output_rate) > framing.rate and framing.count(len(heard)):
        samples, top = fit_length(samples, len(heard)), restored.top
        if top is None:
            top = top_gain(stft(samples, framing), stft(heard, framing))
        # The whole input gets that gain, less its part within the band, which spares resampling that part alone.
        samples = samples - per_sample(top, framing, len(heard)) * heard
        gain = per_sample(top, framing, length, output_rate) + (0 if gain is None else gain)
    samples = fit_length(resample(samples, framing.rate, output_rate), length)
    if gain is not None:
        samples = samples + gain * fit_length(resample(block, rate, output_rate), length)
    if restored.filler and (missing := restored.filler(block, rate, output_rate)) is not None:
        samples = samples + missing
    excess = np.abs(samples).max(initial=0) / np.abs(block).max(initial=1)
    return Restored(samples / excess if excess > 1 else samples, track=restored.track)
