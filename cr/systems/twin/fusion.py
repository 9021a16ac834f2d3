"""Making one spectrum of the input, the filtered input and the joined units."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cr.dsp.features import FbankOptions, mel_filters
from cr.dsp.level import FLOOR
from cr.dsp.stft import power
from cr.synthesis.merging import band_spread
from cr.systems.twin.sides import Analysis

REGIONS = 12  # of the spectrum, in each of which the units or the filtered input is chosen
CHOICE_SPAN = 0.2  # seconds over which the choice is made
QUIET = 1e-7  # a power that no ear hears, relative to the level


class Advice(NamedTuple):
    """The refiner's outputs. Each is (frames, bands)."""

    unit_gain: Any  # on the units' magnitudes, as a natural logarithm
    filter_gain: Any  # the same for the filtered input
    likeness: Any  # from 0 to 1, how far the filtered input's peaks and valleys move towards those of the units
    merit: Any  # the log of the filtered input's expected error over that of the units


@cache
def _regions(options: FbankOptions) -> np.ndarray:
    """(bins, REGIONS) weights that sum to 1 in each region."""
    weights = np.add.reduceat(band_spread(options), np.arange(REGIONS) * options.num_mel_bins // REGIONS).T
    return (weights / np.maximum(weights.sum(0), 1e-3)).astype(np.float32)


def log_magnitude(spectra: np.ndarray) -> np.ndarray:
    return 0.5 * np.log(power(spectra) + np.float32(QUIET))


def refiner_width(options: FbankOptions) -> int:
    return 5 * options.num_mel_bins + 3 * REGIONS


def refiner_inputs(analysis: Analysis, units: np.ndarray, options: FbankOptions) -> np.ndarray:
    """(frames, width), given the (frames, bins) spectra of the joined units.

    First come five rows of bands: the predicted log-mel, its doubt, and how far it lies above that of the input, the
    filtered input and the units. Then, in each region, how peaked the last two are and how well their peaks agree.
    """
    powers = [analysis.power, power(analysis.filtered), power(units)]
    mels = [np.log(one @ mel_filters(options) + np.float32(np.exp(FLOOR))) for one in powers]
    ours, theirs = (np.diff(np.log(one + np.float32(QUIET)), prepend=np.float32(0)) for one in powers[1:])
    peaks = [
        0.3 * np.clip(a * b, -9, 9) @ _regions(options) for a, b in ((ours, ours), (theirs, theirs), (ours, theirs))
    ]
    return np.hstack([analysis.mel, analysis.doubt, *(analysis.mel - mel for mel in mels), *peaks])


def corrections(filtered: Any, units: Any, advice: Advice, spread: Any) -> tuple[Any, Any]:
    """The log gains of the filtered input and of the units, from their (frames, bins) log magnitudes.

    It takes arrays or tensors. `spread` interpolates from bands to bins.
    """
    unit_gain, filter_gain, likeness = (values @ spread for values in advice[:3])
    return filter_gain + likeness * (units + unit_gain - filtered - filter_gain).clip(-2, 2), unit_gain


def corrected(
    filtered: np.ndarray, units: np.ndarray, advice: Advice, extent: np.ndarray, options: FbankOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Both (frames, bins) spectra under their corrections. The filtered input's goes only to the (frames,) `extent`."""
    if not extent.any():
        return filtered, units * np.exp(advice.unit_gain @ band_spread(options))
    filter_gain, unit_gain = corrections(log_magnitude(filtered), log_magnitude(units), advice, band_spread(options))
    return filtered * np.exp(extent[:, None] * filter_gain), units * np.exp(unit_gain)


def _moving_mean(values: np.ndarray, size: int) -> np.ndarray:
    """Of (frames, bands), over so many frames. The first and the last repeat."""
    padded = values.take(np.arange(-(size // 2), len(values) + (size - 1) // 2), 0, mode="clip")
    return sliding_window_view(padded, size, 0).mean(-1)


def unit_share(merit: np.ndarray, options: FbankOptions) -> np.ndarray:
    """(frames, bands) 1 where the units' smoothed merit is positive and 0 elsewhere, with short fades between.

    The two sources are out of phase, so any mix of them sounds worse than either.
    """
    frames = options.framing.rate / options.framing.hop
    return _moving_mean((_moving_mean(merit, round(CHOICE_SPAN * frames)) > 0).astype(np.float32), 2)


def fuse(filtered: np.ndarray, units: np.ndarray, share: np.ndarray, options: FbankOptions) -> np.ndarray:
    """(frames, bins) spectra in which the units have the (frames, bands) share of the power."""
    taken = np.clip(share @ band_spread(options), 0, 1)
    return filtered * np.sqrt(1 - taken) + units * np.sqrt(taken)
