"""Real damaged recordings, lined up with their clean partners."""

import numpy as np

from cr.degrade.conditions import Damaged
from cr.dsp.channels import mean_of
from cr.dsp.delay import estimate_delay, remove_delay
from cr.dsp.framing import Framing
from cr.dsp.level import rms
from cr.dsp.resample import fit_length


def match_recording(recording: np.ndarray, clean: np.ndarray, rate: int) -> Damaged:
    """Remove the delay, fit the length, and estimate the voice's gain from how the two powers rise and fall."""
    if not (recording.any() and clean.any()):
        return Damaged(fit_length(recording, len(clean)), "absent", None, 1.0)
    samples = remove_delay(recording, clean, rate)
    framing, most = Framing(rate, rate // 4, rate // 16), rms(samples) / rms(clean)
    own, other = (np.square(framing.frames(signal), dtype=float).mean(1) for signal in (clean, samples))
    slope = np.cov(own, other, bias=True)[0, 1] / (own.var() + 1e-30) if len(own) else 0
    return Damaged(samples, "damaged", None, float(np.clip(np.sqrt(max(slope, 0)), most / 4, most)))


def line_up(recording: np.ndarray, clean: np.ndarray, rate: int) -> np.ndarray:
    """(samples,) or (samples, channels), moved as a whole and cut or padded so that the mean lies over `clean`."""
    if recording.ndim == 1:
        return remove_delay(recording, clean, rate)
    mean = mean_of(recording)
    delay = estimate_delay(mean, clean, rate) if mean.any() and clean.any() else 0
    return np.pad(recording, ((max(-delay, 0), len(clean)), (0, 0)))[max(delay, 0) :][: len(clean)]
