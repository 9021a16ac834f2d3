"""Make the versions of one sentence comparable: one length and one loudness."""

import numpy as np
import pyloudnorm

from cr.dsp.resample import fit_length

TARGET_LUFS = -26.0
PEAK = 0.98


def match_levels(versions: list[np.ndarray], rate: int) -> np.ndarray:
    """Pad to one length and set to one ITU-R BS.1770 loudness. Returns (versions, samples).

    If any version would clip, all are turned down together. None may be all zeros.
    """
    meter = pyloudnorm.Meter(rate)
    length = max(rate // 2, *map(len, versions))  # the meter needs one block of 0.4 s
    matched = np.stack([fit_length(samples, length) for samples in versions]).astype(np.float64)
    matched /= np.abs(matched).max(axis=1, keepdims=True)  # lifts faint files above the meter's absolute gate
    for samples in matched:
        samples *= 10 ** ((TARGET_LUFS - meter.integrated_loudness(samples)) / 20)
    return matched * min(1.0, PEAK / np.abs(matched).max())


def dither(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add triangular dither for 16 bits. It also keeps the hidden reference from sharing bytes with the open one."""
    return (samples + rng.triangular(-1, 0, 1, len(samples)) / 2**15).astype(np.float32)
