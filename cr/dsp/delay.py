"""Lining up two recordings of the same speech."""

import numpy as np
import scipy

from cr.dsp.resample import fit_length


def whitened_correlation(recording: np.ndarray, clean: np.ndarray, rate: int, whitening: float) -> np.ndarray:
    """The cross-correlation over the telephone band, by lag, with the negative lags at its end. A copy peaks at 1.

    With a `whitening` of 1 all frequencies count alike, and with 0 each counts by its power.
    """
    size = scipy.fft.next_fast_len(len(recording) + len(clean), real=True)
    cross = scipy.fft.rfft(recording, size) * scipy.fft.rfft(clean, size).conj()
    hertz = scipy.fft.rfftfreq(size, 1 / rate)
    cross *= ((hertz > 200) & (hertz < 3400)) / (np.abs(cross) ** whitening + 1e-12)
    return scipy.fft.irfft(cross, size) * (size / (2 * np.abs(cross).sum() + 1e-12))


def estimate_delay(recording: np.ndarray, clean: np.ndarray, rate: int) -> int:
    """Samples by which `recording` lags, where its waveform fits best."""
    fit = np.abs(whitened_correlation(recording, clean, rate, 0.8))
    lag = int(fit.argmax())
    return lag if lag < len(recording) else lag - len(fit)


def remove_delay(recording: np.ndarray, clean: np.ndarray, rate: int) -> np.ndarray:
    """`recording`, shifted and cut or padded to lie over `clean`."""
    delay = estimate_delay(recording, clean, rate) if recording.any() and clean.any() else 0
    return fit_length(np.pad(recording, (max(-delay, 0), 0))[max(delay, 0) :], len(clean))
