"""Zero-phase channel effects."""

from collections.abc import Callable

import numpy as np
import scipy.fft

from cr.dsp.features import mel_scale
from cr.dsp.level import rms


def shape(samples: np.ndarray, rate: int, gain: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Filter by a gain that is a function of the frequency in Hz."""
    size = scipy.fft.next_fast_len(len(samples) + rate // 20, real=True)
    response = gain(scipy.fft.rfftfreq(size, 1 / rate)).astype(np.float32)
    return scipy.fft.irfft(scipy.fft.rfft(samples, size) * response, size)[: len(samples)]


def band_limit(samples: np.ndarray, rate: int, low: float, high: float) -> np.ndarray:
    """Keep `low` to `high` Hz, with edges 100 Hz wide inside that band."""
    return shape(samples, rate, lambda f: np.clip((high - f) / 100, 0, 1) * np.clip((f - low) / 100 + (low == 0), 0, 1))


def equalise(samples: np.ndarray, rate: int, depth: float, rng: np.random.Generator, knots: int = 7) -> np.ndarray:
    """A random smooth frequency response of up to `depth` dB either way, at the same level."""
    places, decibels = np.linspace(0, mel_scale(rate / 2), knots), rng.uniform(-depth, depth, knots)
    coloured = shape(samples, rate, lambda f: 10 ** (np.interp(mel_scale(f), places, decibels) / 20))
    return coloured * (rms(samples) / rms(coloured))


def clip(samples: np.ndarray, share: float) -> np.ndarray:
    """Clip at a share of the peak."""
    limit = share * np.abs(samples).max(initial=0)
    return np.clip(samples, -limit, limit)
