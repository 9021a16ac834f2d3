"""Spectral envelopes over the whole band, and noise that has a given one.

An envelope is (frames, bands): the mean log power density in each band, which does not depend on the sample rate.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cr.dsp.framing import Framing, convert_framing
from cr.dsp.stft import istft, power, stft

HIGHEST_RATE = 48000
EDGES = np.r_[0:8000:250, 8000 : HIGHEST_RATE // 2 + 1 : 500]  # of the bands, in Hz
WINDOW = "sine"
FLOOR = 1e-20
GRAIN = 512 / 48000  # seconds between the frames of noise


def bands_under(hertz: float) -> int:
    """How many bands lie wholly under a frequency."""
    return int(np.searchsorted(EDGES, hertz, "right")) - 1


def _frequencies(framing: Framing) -> np.ndarray:
    return np.fft.rfftfreq(framing.fft_size, 1 / framing.rate)


@cache
def _spread(framing: Framing, count: int) -> np.ndarray:
    """(count, bins) weights that interpolate from the first bands to every bin."""
    centres = (EDGES[:count] + EDGES[1 : count + 1]) / 2
    return np.array([np.interp(_frequencies(framing), centres, row) for row in np.eye(count)], np.float32)


@cache
def _means(framing: Framing) -> np.ndarray:
    """(bins, bands) weights that average the bins of each band."""
    inside = np.digitize(_frequencies(framing), EDGES)[:, None] - 1 == np.arange(bands_under(framing.rate / 2))
    return (inside / inside.sum(0).clip(1)).astype(np.float32)


def envelope_of(powers: np.ndarray, framing: Framing) -> np.ndarray:
    """From (frames, bins) power spectra under WINDOW. Euler's constant makes the mean log of noise its log mean."""
    density = powers * np.float32(2 / (framing.window * framing.rate))
    return np.log(density + np.float32(FLOOR)) @ _means(framing) + np.float32(np.euler_gamma)


def envelope(samples: np.ndarray, rate: int, framing: Framing, count: int, every: int = 1) -> np.ndarray:
    """Of samples at `rate` Hz, at `count` frames of a framing at any rate. It measures `every` so many frames."""
    window, hop = (round(size * rate / framing.rate) for size in (framing.window, every * framing.hop))
    own = Framing(rate, window, min(hop, len(samples)))
    return convert_framing(envelope_of(power(stft(samples, own, WINDOW)), own), own, framing, count)


@cache
def _phases() -> np.ndarray:
    return np.exp(2j * np.pi * np.random.default_rng(0).random(1 << 15)).astype(np.complex64)


def noise_under(
    shape: np.ndarray, framing: Framing, lowest: np.ndarray, rate: int, length: int, seed: int
) -> np.ndarray:
    """(length,) noise at `rate` Hz with the envelope `shape`, from each frame's `lowest` Hz to the top of its bands."""
    hop = 1 << round(np.log2(GRAIN * rate))
    own = Framing(rate, 2 * hop, hop)
    count, hertz = own.count(length + hop), _frequencies(own)
    bins = slice(*np.searchsorted(hertz, [lowest.min(), EDGES[shape.shape[1]] + 1]))
    shape, lowest = (convert_framing(values, framing, own, count) for values in (shape, lowest))
    sizes = np.exp((shape + np.float32(np.log(rate * own.window))) / 2 @ _spread(own, shape.shape[1])[:, bins])
    phases = sliding_window_view(_phases(), sizes.shape[1])
    spectra = np.zeros((count, len(hertz)), np.complex64)
    spectra[:, bins] = phases[np.random.default_rng(seed).integers(len(phases), size=count)]
    spectra[:, bins] *= sizes * (hertz[bins] >= lowest[:, None])
    return istft(spectra, own, length, WINDOW)
