"""Training batches for the separator: talkers who speak at once."""

from typing import Any, NamedTuple

import numpy as np

from cr.degrade.conditions import Sources, damage, parse_effect
from cr.dsp.level import smooth
from cr.dsp.resample import change_speed, fit_length
from cr.systems.twin.options import TwinOptions
from cr.systems.twin.spectra import hear, log_power
from cr.systems.twin.speech import RMS, Speech

SAMPLE = 160  # frames of a talker's other speech, from which the voice is learnt
SPEAKING = (0.12, 0.72, 0.16)  # the chances that one, two and three talkers speak
LINK, TURN, ROOM = 0.75, 0.2, 0.2  # the chances that a talker is known with the others, stops or starts, and has echoes
SPREAD = 3.0  # dB, of each talker's level
AUDIBLE = 0.003  # the power, relative to a talker's usual one, above which a frame is spoken
MICROPHONE, IN_ROOM, NOISE = (
    [parse_effect(text) for text in line.split()]
    for line in ("microphone:depth=5,chance=0.4", "room:vary=0.6", "noise:snr=3..30,vary=0.3,chance=0.35")
)


class Overlap(NamedTuple):
    """Arrays or tensors, each with a row for each crop."""

    mixture: Any  # (frames, bins, 2) spectra, relative to their level
    scale: Any  # (frames, 1) the factor on them
    target: Any  # (talkers, frames, bins, 2) each talker's part, with any echoes and without noise
    pitch: Any  # (talkers, frames) Hz, 0 if unvoiced or silent
    speaks: Any  # (talkers, frames) 0 or 1
    sample: Any  # (talkers, SAMPLE, bins) log powers
    voice: Any  # (talkers,) the number of each talker at their speed
    linked: Any  # (talkers,) 0 for one who is a stranger to the others' streams


class Overlapper:
    def __init__(self, speech: Speech, sources: Sources, config: TwinOptions, crops: int) -> None:
        self.speech, self.sources, self.config, self.crops = speech, sources, config, crops
        self.bounds = np.searchsorted(speech.talker, np.arange(len(speech.talkers) + 1))
        self.shares = (root := np.sqrt(np.diff(self.bounds))) / root.sum()  # or a little speech is learnt by heart
        self.streams = min(len(speech.talkers), len(SPEAKING))

    def _excerpt(self, talker: int, frames: int, speed: float, rng: np.random.Generator) -> list[np.ndarray]:
        """Audio that gives so many frames, and their pitch."""
        (first, end), framing = self.bounds[talker : talker + 2], self.config.framing
        length = framing.hop * (frames - 1) + framing.window
        rows = first + (rng.integers(end - first) + np.arange(int(length / framing.hop * speed) + 1)) % (end - first)
        samples = fit_length(change_speed(self.speech.samples(rows), speed), length)
        pitch = self.speech.pitch[rows[(framing.centres(frames) / framing.hop * speed).astype(int)]] * np.float32(speed)
        return [damage(samples, MICROPHONE, self.sources, rng).samples, pitch]

    def _part(self, talker: int, speed: float, room: bool, rng: np.random.Generator) -> list[np.ndarray]:
        """What one talker adds to the mixture, with each frame's pitch and whether it is spoken."""
        framing, frames = self.config.framing, self.config.crop
        samples, pitch = self._excerpt(talker, frames, speed, rng)
        if rng.random() < TURN:
            edge = rng.choice([-1, 1]) * (np.arange(len(samples), dtype=np.float32) - rng.integers(len(samples)))
            samples = samples * np.clip(edge / framing.hop, 0, 1, dtype=np.float32)
        loudness = np.square(framing.frames(samples)[:frames]).mean(1)
        speaks = smooth(loudness, 0.1, framing) > AUDIBLE * RMS**2
        samples = damage(samples, IN_ROOM if room else (), self.sources, rng).samples
        return [samples * np.float32(10 ** (rng.normal(0, SPREAD) / 20)), pitch * speaks, speaks]

    def _crop(self, rng: np.random.Generator) -> Overlap:
        config, room = self.config, rng.random() < ROOM
        talkers = rng.choice(len(self.speech.talkers), self.streams, replace=False, p=self.shares)
        speeds = rng.integers(len(config.speed_factors), size=self.streams)
        speaking = rng.choice(len(SPEAKING), p=SPEAKING) + 1
        voices = list(zip(talkers.tolist(), np.take(config.speed_factors, speeds).tolist(), strict=True))
        parts, pitch, speaks = map(
            np.array, zip(*(self._part(*one, room, rng) for one in voices[:speaking]), strict=True)
        )
        mixed = damage(parts.sum(0), NOISE, self.sources, rng)
        mixture, rows = hear(mixed.samples, config), slice(config.crop)
        target = np.array([hear(part * np.float32(mixed.gain), config, mixture.level).planes[rows] for part in parts])
        samples = [hear(self._excerpt(talker, SAMPLE, speed, rng)[0], config) for talker, speed in voices]

        def with_silent(arrays: np.ndarray) -> np.ndarray:
            return np.concatenate([arrays, np.zeros((self.streams - len(arrays), *arrays.shape[1:]), np.float32)])

        return Overlap(
            mixture.planes[rows],
            mixture.scale[rows],
            with_silent(target),
            with_silent(pitch),
            with_silent(speaks),
            np.array([log_power(sample.spectra[:SAMPLE]) for sample in samples]),
            talkers * len(config.speed_factors) + speeds,
            (rng.random(self.streams) < LINK).astype(np.float32),
        )

    def draw(self, rng: np.random.Generator, step: int) -> Overlap:
        return Overlap(*map(np.stack, zip(*(self._crop(rng) for _ in range(self.crops)), strict=True)))
