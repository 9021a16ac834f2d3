"""The short-time spectra that the filter hears and changes. Their scale follows the level of the recording."""

import math
from typing import NamedTuple

import numpy as np

from cr.dsp.features import FULL_SCALE, FbankOptions, log_mel
from cr.dsp.level import running_level
from cr.dsp.stft import istft, power, stft

WINDOW = "sine"  # the root of a Hann window: it parts a low voice's harmonics better
SCALE = FULL_SCALE * 0.75**0.5  # gives the powers that Kaldi's features have under a Hann window
BIN_FLOOR = math.exp(-15)  # of the power in a bin, relative to the level


class Heard(NamedTuple):
    spectra: np.ndarray  # (frames, bins) complex, with a mean band power near 1
    level: np.ndarray  # (frames, 1) the log of the mean band power of the surrounding 3 s, on Kaldi's scale

    @property
    def planes(self) -> np.ndarray:
        """(frames, bins, 2) the real and imaginary parts, as the networks take them."""
        return self.spectra[..., None].view(np.float32)

    @property
    def scale(self) -> np.ndarray:
        """(frames, 1) the factor that took the plain spectra to these."""
        return np.exp(-self.level / 2) * np.float32(SCALE)


def hear(samples: np.ndarray, options: FbankOptions, level: np.ndarray | None = None) -> Heard:
    """The spectra of float32 samples, relative to their own level or to a given one."""
    spectra = stft(samples, options.framing, WINDOW)
    if level is None:
        level = running_level(log_mel(power(spectra) * np.float32(SCALE**2), options), options.framing)
    heard = Heard(spectra, level)
    spectra *= heard.scale
    return heard


def log_power(spectra: np.ndarray) -> np.ndarray:
    return np.log(power(spectra) + np.float32(BIN_FLOOR))


def sound(heard: Heard, options: FbankOptions, length: int) -> np.ndarray:
    """(length,) samples: the inverse of `hear`."""
    return istft(heard.spectra * (1 / heard.scale), options.framing, length, WINDOW)
