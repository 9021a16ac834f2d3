"""From cepstra back to spectra, and L_I, their distance from an observation. Cepstra here have no lifter."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from cr.abys.options import AbysOptions
from cr.dsp.features import EPSILON, FbankOptions, MfccOptions, dct_matrix, log_mel, mel_filters
from cr.dsp.framing import Framing, convert_framing
from cr.errors import CrError

LOG_LIMIT = 100.0  # log energies are clipped here, so that a wild step of the line search cannot overflow
TOLERANCE = 0.01  # compressed archives overshoot
LEAST_ERROR = 0.3  # nats that are added to any doubt, since a few cepstra cannot match a spectrum exactly


@cache
def spreading(options: FbankOptions) -> np.ndarray:
    """(bands, bins) interpolates a value for each mel band onto the bins. The outer bands reach to the ends."""
    filters = mel_filters(options)
    centres = np.arange(len(filters)) @ filters / np.maximum(filters.sum(0), EPSILON)
    return np.array([np.interp(np.arange(len(filters)), centres, row) for row in np.eye(len(centres))])


@cache
def unwarping(options: MfccOptions) -> np.ndarray:
    """(bands, bins) turns mel energies into a smooth power spectrum that has about those energies."""
    return spreading(options) / np.maximum(mel_filters(options).sum(0), EPSILON)[:, None]


def analyse(spectrum: np.ndarray, options: MfccOptions) -> np.ndarray:
    """(frames, cepstra) from a (frames, bins) power spectrum."""
    return log_mel(spectrum, options) @ dct_matrix(options)


def synthesise(cepstra: np.ndarray, options: MfccOptions) -> np.ndarray:
    """(frames, bins) the power spectrum that (frames, cepstra) describe."""
    return np.exp(cepstra @ dct_matrix(options).T) @ unwarping(options)


def itakura_saito(observed: np.ndarray, model: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The divergence in each cell of two power spectra, and its derivative by the logarithm of `model`."""
    ratio = np.maximum(observed, EPSILON) / model
    return ratio - np.log(ratio) - 1, 1 - ratio


def _fit(values: np.ndarray, what: str, framing: Framing, length: int, options: MfccOptions) -> np.ndarray:
    """(frames, bins) values for `length` samples, from ones that are so already, on mel bands, or in `framing`."""
    own = options.framing
    count, bins = own.count(length), own.fft_size // 2 + 1
    other = framing.count(round(length * framing.rate / own.rate)), framing.fft_size // 2 + 1
    if values.shape == (count, bins):
        return values
    if values.shape == (count, options.num_mel_bins):
        return values @ spreading(options)
    if values.shape != other:
        raise CrError(
            f"the {what} is {' by '.join(map(str, values.shape))}, but the audio needs {count} by {bins} or "
            f"{options.num_mel_bins} in the features' framing, or {other[0]} by {other[1]} in the masks' framing"
        )
    if (framing.rate, framing.fft_size) != (own.rate, own.fft_size):
        hertz, given = np.linspace(0, own.rate / 2, bins), np.linspace(0, framing.rate / 2, other[1])
        values = np.array([np.interp(hertz, given, row) for row in values])
    return convert_framing(values, framing, own, count)


def fit_mask(mask: np.ndarray, framing: Framing, length: int, options: MfccOptions) -> np.ndarray:
    """The (frames, bins) mask of `length` samples, from one that is so already, on mel bands, or in `framing`."""
    if not (np.abs(mask - 0.5) <= 0.5 + TOLERANCE).all():
        raise CrError("the mask has values that do not lie between 0 and 1")
    return _fit(mask, "mask", framing, length, options).clip(0, 1).astype(np.float32)


def fit_doubt(doubt: np.ndarray, framing: Framing, length: int, options: MfccOptions) -> np.ndarray:
    """As `fit_mask`, for the errors that a mask's estimator expects."""
    if not (np.isfinite(doubt) & (doubt >= -TOLERANCE)).all():
        raise CrError("the doubt has values that are negative or not finite")
    return _fit(doubt, "doubt", framing, length, options).astype(np.float32)


@dataclass(frozen=True)
class Observation:
    """A noisy power spectrum and its mask, which is a gain on amplitude. All fields are (frames, bins)."""

    spectrum: np.ndarray
    mask: np.ndarray
    doubt: np.ndarray | None = None  # the error in nats that the log of the masked power is expected to have

    def trust(self, filters: np.ndarray | None = None) -> np.ndarray:
        """The weight in L_I of each bin, or of each band of some (bins, bands) filters.

        It is the inverse of the expected squared error. Without a doubt, it is how much the mask keeps.
        """
        if self.doubt is not None:
            doubt = self.doubt if filters is None else self.doubt @ filters / np.maximum(filters.sum(0), EPSILON)
            return (doubt + LEAST_ERROR) ** -2
        if filters is None:
            return self.mask
        return (self.spectrum * self.mask**2) @ filters / np.maximum(self.spectrum @ filters, EPSILON)

    def gains(self, options: AbysOptions) -> np.ndarray:
        """(frames, bins) what direct masking multiplies amplitudes by."""
        return np.maximum(self.mask, options.mask_floor) ** options.mask_exponent

    def masked(self, options: AbysOptions) -> np.ndarray:
        return self.spectrum * self.gains(options) ** 2

    def reestimate(self, cepstra: np.ndarray, features: MfccOptions, options: AbysOptions) -> np.ndarray:
        """The mask that keeps this one's detail, but under which direct masking gives the envelope of `cepstra`."""
        change = (cepstra - analyse(self.masked(options), features)) @ dct_matrix(features).T @ spreading(features)
        gains = np.minimum(self.gains(options) * np.exp(np.minimum(change, LOG_LIMIT) / 2), 1)
        return (gains ** (1 / max(options.mask_exponent, 0.1))).astype(np.float32)


class SpectralCost:
    """L_I: the weighted Itakura-Saito divergence, plus a penalty for exceeding the noisy energy."""

    def __init__(self, observation: Observation, features: MfccOptions, options: AbysOptions) -> None:
        filters, spectrum = mel_filters(features), observation.spectrum
        target = observation.masked(options) if options.target == "masked" else spectrum
        self._dct, self._bound = dct_matrix(features), options.bound
        self._ceiling = log_mel(spectrum, features)
        self._unwarping = unwarping(features) if options.axis == "linear" else None
        if self._unwarping is None:
            self._target = target @ filters
            self._weights = observation.trust(filters)
            if observation.doubt is not None:  # detail that no cepstrum holds would move even the surest frames
                self._target = np.exp(analyse(target, features) @ self._dct.T)
        else:  # scaled so that alpha means about the same on both axes
            self._target = target
            self._weights = observation.trust() * filters.any(1) * (filters.shape[1] / len(filters))

    def __call__(self, cepstra: np.ndarray) -> tuple[float, np.ndarray]:
        """The cost of (frames, cepstra), and its gradient."""
        levels = (cepstra @ self._dct.T).clip(-LOG_LIMIT, LOG_LIMIT)
        energies = np.exp(levels)
        model = energies if self._unwarping is None else energies @ self._unwarping
        divergence, slope = itakura_saito(self._target, model)
        slope *= self._weights
        if self._unwarping is not None:
            slope = energies * ((slope / model) @ self._unwarping.T)
        excess = np.maximum(levels - self._ceiling, 0)
        cost = np.vdot(self._weights, divergence) + self._bound * np.vdot(excess, excess) / 2
        return float(cost), (slope + self._bound * excess) @ self._dct
