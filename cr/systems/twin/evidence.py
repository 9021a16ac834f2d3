"""Measures of how damaged each frame is, on which the decisions of restoration rest."""

from functools import cached_property

import numpy as np

from cr.dsp.features import mel_filters
from cr.dsp.level import smooth
from cr.systems.twin.options import TwinOptions
from cr.systems.twin.sides import Analysis


class Evidence:
    """What one Analysis shows. Each measure is (frames,), is a mean over the speech of some seconds, and is kept."""

    def __init__(self, analysis: Analysis, options: TwinOptions) -> None:
        self.analysis, self.options, self.framing = analysis, options, options.framing
        self._weights: dict[float, np.ndarray] = {}
        self._doubts: dict[float, np.ndarray] = {}
        self._excesses: dict[float, np.ndarray] = {}

    def where_spoken(self, values: np.ndarray, seconds: float) -> np.ndarray:
        """The running mean of (frames,) values, weighted towards the frames that hold speech."""
        if seconds not in self._weights:
            self._weights[seconds] = smooth(self.analysis.activity, seconds, self.framing)
        return smooth(self.analysis.activity * values, seconds, self.framing) / self._weights[seconds]

    def _kept(self, means: dict[float, np.ndarray], values: np.ndarray, seconds: float) -> np.ndarray:
        if seconds not in means:
            means[seconds] = self.where_spoken(values, seconds)
        return means[seconds]

    @cached_property
    def bands(self) -> np.ndarray:
        """(frames, bands) the power of the input."""
        return self.analysis.power @ mel_filters(self.options)

    @cached_property
    def surplus(self) -> np.ndarray:
        """(frames, bands) the nats by which the input lies above the predicted speech."""
        return np.log(self.bands + np.float32(1e-5)) - self.analysis.mel

    @cached_property
    def _doubt(self) -> np.ndarray:
        return np.average(self.analysis.doubt, 1, np.exp(0.25 * self.analysis.mel))

    @cached_property
    def _excess(self) -> np.ndarray:
        return np.average(np.maximum(self.surplus, 0), 1, np.exp(0.15 * self.analysis.mel))

    def uncertainty(self, seconds: float) -> np.ndarray:
        """The error in nats that the predicted speech is expected to have, where and when it is loud."""
        return self._kept(self._doubts, self._doubt, seconds)

    def masking(self, seconds: float) -> np.ndarray:
        """The nats by which the input's bands lie above those of the predicted speech, on average."""
        return self._kept(self._excesses, self._excess, seconds)

    @cached_property
    def _kept_and_removed(self) -> tuple[np.ndarray, np.ndarray]:
        """(frames, bins) powers."""
        kept = np.abs(self.analysis.filtered)
        return kept**2, np.maximum(np.abs(self.analysis.heard.spectra) - kept, 0) ** 2

    def kept_decibels(self, weights: np.ndarray | None = None) -> np.ndarray:
        """How far what the filter keeps lies above what it removes, over 4 s, with any (bins,) weights on power."""
        weights = np.ones(self.analysis.filtered.shape[1], np.float32) if weights is None else weights
        signal, noise = (smooth(part @ weights, 4, self.framing) for part in self._kept_and_removed)
        return 10 * np.log10(signal / (noise + 1e-9) + 1e-9)

    def within(self, hertz: float, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """Of the bands under a frequency: their `uncertainty`, and the nats by which the input falls short there."""
        count = np.count_nonzero(
            mel_filters(self.options).argmax(0) < hertz * self.framing.fft_size / self.framing.rate
        )
        weights = np.exp(0.25 * self.analysis.mel[:, :count])
        doubt, lack = (
            np.average(v[:, :count], 1, weights) for v in (self.analysis.doubt, np.maximum(-self.surplus, 0))
        )
        return self.where_spoken(doubt, seconds), self.where_spoken(lack, seconds)
