"""The short-time Fourier transform and its inverse."""

from functools import cache
from typing import Any

import numpy as np

from cr.dsp.framing import Framing

WINDOW_TYPES = ("povey", "hanning", "hamming", "sine", "blackman", "rectangular")


@cache
def window(kind: str, length: int) -> np.ndarray:
    """Kaldi's analysis windows."""
    angle = 2 * np.pi * np.arange(length) / (length - 1)
    hann = 0.5 - 0.5 * np.cos(angle)
    shapes = {
        "povey": hann**0.85,
        "hanning": hann,
        "hamming": 0.54 - 0.46 * np.cos(angle),
        "sine": np.sin(angle / 2),
        "blackman": 0.42 - 0.5 * np.cos(angle) + 0.08 * np.cos(2 * angle),
        "rectangular": np.ones(length),
    }
    return shapes[kind].astype(np.float32)


def rfft(frames: np.ndarray, size: int) -> np.ndarray:
    """NumPy's, since SciPy's takes a quarter of a second to import. Only with a norm does it keep to float32."""
    return np.fft.rfft(frames, size, norm="forward") * size


def stft(samples: np.ndarray, framing: Framing, kind: str = "hanning") -> np.ndarray:
    """(frames, fft_size / 2 + 1) complex spectra under a window of that kind."""
    return rfft(framing.frames(samples) * window(kind, framing.window), framing.fft_size)


def overlap_add(frames: np.ndarray, framing: Framing, length: int) -> np.ndarray:
    """Sum (frames, window) into `length` samples, each frame at its place."""
    hop, count = framing.hop, len(frames)
    total = np.zeros((count + -(-framing.window // hop), hop), frames.dtype)
    for part, start in enumerate(range(0, framing.window, hop)):
        piece = frames[:, start : start + hop]
        total[part : part + count, : piece.shape[1]] += piece
    samples = np.zeros(length, frames.dtype)
    covered = total.ravel()[-framing.offset :][:length]
    samples[: len(covered)] = covered
    return samples


def istft(spectra: np.ndarray, framing: Framing, length: int, kind: str = "hanning") -> np.ndarray:
    """The `length` samples whose STFT is nearest to `spectra`. Ends that only a window's tail covers fade out."""
    taper = window(kind, framing.window)
    frames = np.fft.irfft(spectra, framing.fft_size)[:, : framing.window] * taper
    weight = overlap_add(np.broadcast_to(taper**2, frames.shape), framing, length)
    return overlap_add(frames, framing, length) / np.maximum(weight, 0.02)


def power(spectra: Any) -> Any:
    """Of a complex array or tensor."""
    return spectra.real**2 + spectra.imag**2
