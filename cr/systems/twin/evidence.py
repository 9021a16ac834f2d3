"""Measures of how damaged each frame is, on which the decisions of restoration rest."""

from functools import cached_property

import numpy as np

from cr.dsp.features import mel_filters
from cr.dsp.level import smooth
from cr.dsp.stft import power
from cr.systems.twin.options import TwinOptions
from cr.systems.twin.sides import Analysis


class Evidence:
    """What one Analysis shows. Each measure is (frames,), is a mean over the speech of some seconds, and is kept."""

    def __init__(self, analysis: Analysis, options: TwinOptions) -> None:
        self.analysis, self.options, self.framing = analysis, options, options.framing
        self._means: dict[tuple[str, float], np.ndarray] = {}

    def where_spoken(self, values: np.ndarray, seconds: float) -> np.ndarray:
        """The running mean of (frames,) values, weighted towards the frames that hold speech."""
        return smooth(self.analysis.activity * values, seconds, self.framing) / self._kept("activity", seconds)

    def _kept(self, name: str, seconds: float) -> np.ndarray:
        if (name, seconds) not in self._means:
            self._means[name, seconds] = (
                smooth(self.analysis.activity, seconds, self.framing)
                if name == "activity"
                else self.where_spoken(getattr(self, name), seconds)
            )
        return self._means[name, seconds]

    @cached_property
    def bands(self) -> np.ndarray:
        """(frames, bands) the power of the input."""
        return power(self.analysis.heard.spectra) @ mel_filters(self.options)

    @cached_property
    def _doubt(self) -> np.ndarray:
        return np.average(self.analysis.doubt, 1, np.exp(0.25 * self.analysis.mel))

    @cached_property
    def _excess(self) -> np.ndarray:
        mel = self.analysis.mel
        return np.average(np.maximum(np.log(self.bands + np.float32(1e-5)) - mel, 0), 1, np.exp(0.15 * mel))

    def uncertainty(self, seconds: float) -> np.ndarray:
        """The error in nats that the predicted speech is expected to have, where and when it is loud."""
        return self._kept("_doubt", seconds)

    def masking(self, seconds: float) -> np.ndarray:
        """The nats by which the input's bands lie above those of the predicted speech, on average."""
        return self._kept("_excess", seconds)
