"""Per-band gains on the joined units and on the input."""

from functools import cache
from typing import Any

import numpy as np

from cr.dsp.features import FbankOptions, mel_filters, mel_scale

BLUR = 55.0  # mels, one standard deviation


@cache
def band_spread(options: FbankOptions) -> np.ndarray:
    """(bands, bins) weights that interpolate a value per band to every bin. Rumble below the bands gets none."""
    filters = mel_filters(options).T.copy()
    covered = np.flatnonzero(filters.sum(0) > 1e-3)
    filters[-1, covered[-1] + 1 :] = 1
    return filters / np.maximum(filters.sum(0), 1e-3)


def merge(units: Any, damaged: Any, unit_gains: Any, input_gains: Any, spread: Any) -> Any:
    """(frames, bins) spectra from two such and their (frames, bands) gains, as arrays or as tensors."""
    return units * (unit_gains @ spread) + damaged * (input_gains @ spread)


def blur(options: FbankOptions) -> np.ndarray:
    """(bands, bands) smoothing of gains, which corrects the envelope and leaves harmonics and texture alone."""
    mels = np.linspace(mel_scale(options.low_freq), mel_scale(options.top_freq), options.num_mel_bins + 2)[1:-1]
    weights = np.exp(-0.5 * ((mels[:, None] - mels) / BLUR) ** 2)
    return (weights / weights.sum(0)).astype(np.float32)
