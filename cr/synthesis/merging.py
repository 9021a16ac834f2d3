"""Per-band gains on the joined units and on the input."""

from functools import cache
from typing import Any

import numpy as np

from cr.dsp.features import FbankOptions, mel_filters, mel_scale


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
    """(bands, bands) smoothing of the units' gains above the first formant, which leaves them their own texture."""
    filters = mel_filters(options)
    hertz = np.linspace(0, options.sample_frequency / 2, len(filters)) @ filters / (filters.sum(0) + 1e-6)
    mels = mel_scale(hertz)
    weights = np.exp(-0.5 * ((mels[:, None] - mels) / np.interp(hertz, [600, 1500], [5, 70])) ** 2)
    return (weights / weights.sum(0)).astype(np.float32)
