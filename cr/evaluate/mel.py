"""The mel spectrogram that the pretrained listeners were trained on: librosa's, which takes seconds to import."""

from functools import cache

import numpy as np
import scipy.fft

from cr.evaluate.signal_metrics import RATE

HOP = 160
KNEE, KNEE_MELS, LOG_STEP = 1000, 15, np.log(6.4) / 27  # Slaney's scale is linear up to 1 kHz, and logarithmic above


@cache
def _filters(size: int, bands: int) -> np.ndarray:
    """(size // 2 + 1, bands) triangles of equal area."""
    mels = np.linspace(0, KNEE_MELS + np.log(RATE / 2 / KNEE) / LOG_STEP, bands + 2)
    edges = KNEE * np.where(mels < KNEE_MELS, mels / KNEE_MELS, np.exp(LOG_STEP * (mels - KNEE_MELS)))
    hertz = np.fft.rfftfreq(size, 1 / RATE)
    triangles = [np.interp(hertz, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)


def mel_power(samples: np.ndarray, size: int, bands: int, reflect: bool = False) -> np.ndarray:
    """(frames, bands) for Hann windows of `size` samples, centred every 10 ms. The ends are zeros, or are reflected."""
    padded = np.pad(samples.astype(np.float32), size // 2, "reflect" if reflect else "constant")
    frames = np.lib.stride_tricks.sliding_window_view(padded, size)[::HOP]
    return np.abs(scipy.fft.rfft(frames * np.hanning(size + 1)[:-1].astype(np.float32))) ** 2 @ _filters(size, bands)
