"""Mixing at a signal-to-noise ratio."""

import numpy as np

from cr.dsp.channels import mean_of
from cr.dsp.level import rms


def excerpt(noise: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """A random stretch, looped if need be. Stretches that fall in a recording's silence are drawn again."""
    for _ in range(20):
        start = rng.integers(len(noise) - length + 1 if len(noise) >= length else len(noise))
        piece = noise.take(np.arange(start, start + length), mode="wrap")
        if rms(piece) > 0.1 * rms(noise[::16]):
            break
    return piece


def scale_to_snr(noise: np.ndarray, speech: np.ndarray, snr: float) -> np.ndarray:
    """`noise` at `snr` dB below `speech`, both measured over their whole length, and in their channels' mean."""
    return noise * np.float32(rms(mean_of(speech)) / rms(mean_of(noise)) * 10 ** (-snr / 20))
