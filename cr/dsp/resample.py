"""Sample-rate conversion."""

import numpy as np
import soxr


def resample(samples: np.ndarray, rate: float, target: float) -> np.ndarray:
    """Convert without delay."""
    return samples if rate == target else soxr.resample(samples, rate, target)


def fit_length(samples: np.ndarray, length: int) -> np.ndarray:
    """Cut the end, or pad it with silence."""
    return samples[:length] if len(samples) >= length else np.pad(samples, (0, length - len(samples)))


def change_speed(samples: np.ndarray, speed: float) -> np.ndarray:
    """Play faster or slower, which moves pitch and formants too."""
    return resample(samples, 16000 * speed, 16000)
