"""Real damaged recordings, lined up with their clean partners."""

import numpy as np
import scipy.fft

from cr.degrade.conditions import Damaged
from cr.dsp.framing import Framing
from cr.dsp.level import rms
from cr.dsp.resample import fit_length


def estimate_delay(recording: np.ndarray, clean: np.ndarray, rate: int) -> int:
    """Samples by which `recording` lags, from the cross-correlation whitened over the telephone band."""
    size = scipy.fft.next_fast_len(len(recording) + len(clean), real=True)
    cross = scipy.fft.rfft(recording, size) * scipy.fft.rfft(clean, size).conj()
    hertz = scipy.fft.rfftfreq(size, 1 / rate)
    cross *= ((hertz > 200) & (hertz < 3400)) / (np.abs(cross) ** 0.8 + 1e-12)
    lag = int(np.abs(scipy.fft.irfft(cross, size)).argmax())
    return lag if lag < len(recording) else lag - size


def match_recording(recording: np.ndarray, clean: np.ndarray, rate: int) -> Damaged:
    """Remove the delay, fit the length, and estimate the voice's gain from how the two powers rise and fall."""
    if not (recording.any() and clean.any()):
        return Damaged(fit_length(recording, len(clean)), "absent", None, 1.0)
    delay = estimate_delay(recording, clean, rate)
    samples = fit_length(np.pad(recording, (max(-delay, 0), 0))[max(delay, 0) :], len(clean))
    framing, most = Framing(rate, rate // 4, rate // 16), rms(samples) / rms(clean)
    own, other = (np.square(framing.frames(signal), dtype=float).mean(1) for signal in (clean, samples))
    slope = np.cov(own, other, bias=True)[0, 1] / (own.var() + 1e-30) if len(own) else 0
    return Damaged(samples, "damaged", None, float(np.clip(np.sqrt(max(slope, 0)), most / 4, most)))
