"""CSIG, CBAK and COVL, which predict ratings of the speech, the background and the whole from 1 to 5.

They are from Hu and Loizou, "Evaluation of objective quality measures for speech enhancement" (2008). As in papers on
VoiceBank-DEMAND, the audio is at 16 kHz and at its own level, PESQ is wide-band, and no frame's LLR is capped.
"""

from functools import cache

import numpy as np
import scipy.fft

from cr.evaluate.signal_metrics import RATE

FRAME, HOP, FFT_SIZE, ORDER = 480, 120, 1024, 16
KEPT = 0.95  # the share of frames that count, without the most distorted
TINY = np.finfo(np.float64).eps
# Klatt's critical bands in Hz. They lie edge to edge, so each centre is the last one plus its width.
WIDTHS = np.array(
    [70.0] * 7
    + [77.3724, 86.0056, 95.3398, 105.411, 116.256, 127.914, 140.423, 153.823, 168.154, 183.457, 199.776, 217.153]
    + [235.631, 255.255, 276.072, 298.126, 321.465, 346.136]
)
CENTRES = 50 + np.cumsum(WIDTHS) - WIDTHS


def _frames(samples: np.ndarray) -> np.ndarray:
    """(frames, FRAME) under a Hann window. The published code leaves out the last."""
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(np.float64) + TINY, FRAME)[::HOP]
    return frames[:-1] * np.hanning(FRAME + 2)[1:-1]


def _trimmed_mean(values: np.ndarray) -> float:
    return float(np.sort(values)[: round(KEPT * len(values))].mean())


def _segmental_snr(clean: np.ndarray, processed: np.ndarray) -> float:
    ratios = np.sum(clean**2, 1) / (np.sum((clean - processed) ** 2, 1) + TINY)
    return float(np.clip(10 * np.log10(ratios + TINY), -10, 35).mean())


def _predict(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's autocorrelation and, by Levinson's recursion, its inverse filter. Both are (frames, ORDER + 1)."""
    lags = np.stack([np.einsum("ft,ft->f", frames[:, k:], frames[:, : FRAME - k]) for k in range(ORDER + 1)], 1)
    filters, error = np.zeros_like(lags), lags[:, 0].copy()
    filters[:, 0] = 1
    for k in range(1, ORDER + 1):
        reflection = -np.sum(filters[:, :k] * lags[:, k:0:-1], 1) / error
        filters[:, : k + 1] += reflection[:, None] * filters[:, k::-1]
        error *= 1 - reflection**2
    return lags, filters


def _log_likelihood_ratio(clean: np.ndarray, processed: np.ndarray) -> float:
    """How much worse the processed speech's inverse filter whitens the clean speech than its own does."""
    with np.errstate(all="ignore"):  # digital silence has no filter, and counts as very distorted
        (lags, own), (_, other) = _predict(clean), _predict(processed)
        matrices = lags[:, np.abs(np.subtract.outer(*[np.arange(ORDER + 1)] * 2))]
        ratios = np.divide(*(np.einsum("fi,fij,fj->f", filters, matrices, filters) for filters in (other, own)))
    return _trimmed_mean(np.log(np.where(np.isfinite(ratios) & (ratios > 0), ratios, 1000)))


@cache
def _critical_bands() -> np.ndarray:
    """(FFT_SIZE // 2, bands) Gaussian filters."""
    offsets = (np.arange(FFT_SIZE // 2)[:, None] - np.floor(CENTRES * FFT_SIZE / RATE)) / (WIDTHS * FFT_SIZE / RATE)
    gains = np.exp(-11 * offsets**2) * WIDTHS[0] / WIDTHS
    return gains * (gains > np.exp(-30 / 4.606))


def _slopes(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(frames, bands - 1) steps in dB from band to band, and weights that favour those near a peak."""
    power = np.abs(scipy.fft.rfft(frames, FFT_SIZE)[:, :-1]) ** 2
    levels = 10 * np.log10(np.maximum(power @ _critical_bands(), 1e-10))
    slopes = np.diff(levels)
    rising, band = slopes > 0, np.arange(slopes.shape[1])
    # Uphill, the published code stops one band short of the peak. Published figures depend on that.
    above = np.minimum.accumulate(np.where(rising, len(band), band)[:, ::-1], 1)[:, ::-1] - 1
    below = np.maximum.accumulate(np.where(rising, band, -1), 1) + 1
    peaks = np.take_along_axis(levels, np.where(rising, above, below), 1)
    return slopes, 20 / (20 + levels.max(1, keepdims=True) - levels[:, :-1]) / (1 + peaks - levels[:, :-1])


def _weighted_spectral_slope(clean: np.ndarray, processed: np.ndarray) -> float:
    (first, first_weights), (second, second_weights) = _slopes(clean), _slopes(processed)
    return _trimmed_mean(np.average((first - second) ** 2, 1, first_weights + second_weights))


def composite(reference: np.ndarray, signal: np.ndarray, pesq: float) -> dict[str, float]:
    """`csig`, `cbak` and `covl` of two aligned signals of one length, whose PESQ is known."""
    frames = _frames(reference), _frames(signal)
    llr, wss, snr = _log_likelihood_ratio(*frames), _weighted_spectral_slope(*frames), _segmental_snr(*frames)
    ratings = {
        "csig": 3.093 - 1.029 * llr + 0.603 * pesq - 0.009 * wss,
        "cbak": 1.634 + 0.478 * pesq - 0.007 * wss + 0.063 * snr,
        "covl": 1.594 + 0.805 * pesq - 0.512 * llr - 0.007 * wss,
    }
    return {name: float(np.clip(value, 1, 5)) for name, value in ratings.items()}
