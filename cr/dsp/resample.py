"""Sample-rate conversion."""

import numpy as np
import soxr


def resample(samples: np.ndarray, rate: float, target: float) -> np.ndarray:
    """Convert without delay."""
    return samples if rate == target else soxr.resample(samples, rate, target)


def fit_length(samples: np.ndarray, length: int) -> np.ndarray:
    """Cut the end, or pad it with silence."""
    return samples[:length] if len(samples) >= length else np.pad(samples, (0, length - len(samples)))
