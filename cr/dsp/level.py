"""The running level that makes features independent of loudness."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cr.dsp.framing import Framing

SPAN = 3.0  # seconds
FLOOR = -13.0  # nats below the level: 56 dB


def rms(samples: np.ndarray) -> float:
    """Never quite zero, so that it can divide."""
    return float(np.sqrt(np.square(samples, dtype=np.float64).sum() / max(len(samples), 1))) + 1e-12


@lru_cache(64)
def _taper(reach: int, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """A Hann window, and (frames,) how much of it lies within the recording."""
    taper = np.hanning(2 * reach + 1)
    return taper, np.convolve(np.ones(frames), taper)[reach:-reach]


def smooth(values: np.ndarray, seconds: float, framing: Framing) -> np.ndarray:
    """(frames,) or (frames, columns): the mean under a Hann window of that length, which shrinks at the ends."""
    reach = max(1, round(seconds * framing.rate / framing.hop / 2))
    taper, weight = _taper(reach, len(values))
    if values.ndim == 2:
        around = sliding_window_view(np.pad(values, ((reach, reach), (0, 0))), len(taper), 0)
        return (taper.astype(values.dtype) @ around.mT / weight[:, None]).astype(np.float32)
    return (np.convolve(values, taper)[reach:-reach] / weight).astype(np.float32)


def running_level(log_mel: np.ndarray, framing: Framing) -> np.ndarray:
    """(frames, 1) the log of the mean band power around each frame."""
    return np.log(smooth(np.exp(log_mel).mean(1), SPAN, framing) + 1e-6)[:, None]


def relative(log_mel: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Log-mel relative to a level, with a soft floor."""
    return np.log(np.exp(log_mel - level) + np.float32(np.exp(FLOOR)))
