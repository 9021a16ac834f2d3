"""Measures that compare a signal with its aligned reference, both at 16 kHz. None means undefined."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pesq
import pystoi

from cr.dsp.framing import Framing
from cr.dsp.level import rms
from cr.dsp.stft import power, stft

RATE = 16000
LEVEL = 0.05  # RMS, -26 dBFS
FRAMING = Framing(RATE, snip_edges=True)
PESQ_PIECE = 20 * RATE  # the ITU code overruns its tables beyond 50 bursts of speech, which take at least this long
LSD_RANGE_DB = 50
HIGH_BAND = 4000  # Hz and up


def set_level(samples: np.ndarray) -> np.ndarray:
    """Bring a signal to the one level at which everything is scored."""
    return np.clip(samples / np.float64(rms(samples)) * LEVEL, -1, 1).astype(np.float32)


def extended_stoi(reference: np.ndarray, signal: np.ndarray) -> float | None:
    """Undefined with less than 0.4 s of speech, where pystoi warns and returns a stand-in."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            return float(pystoi.stoi(reference, signal, RATE, extended=True))
        except RuntimeWarning:
            return None


def wideband_pesq(reference: np.ndarray, signal: np.ndarray) -> float | None:
    """The mean over the pieces in which PESQ finds speech."""
    count = -(-len(signal) // PESQ_PIECE)
    pieces = zip(np.array_split(reference, count), np.array_split(signal, count), strict=True)
    scores = []
    for x, y in pieces:
        score = pesq.pesq(RATE, x, y, "wb", pesq.PesqError.RETURN_VALUES) if x.any() and y.any() else 0
        if score > 0:  # errors are negative codes, or NaN
            scores.append(score)
    return float(np.mean(scores)) if scores else None


def log_spectral_distance(reference: np.ndarray, signal: np.ndarray, lowest: int = 0) -> float:
    """The mean over frames of the RMS difference in dB, from `lowest` Hz up, floored below the reference's peak."""
    spectra = np.stack([power(stft(x, FRAMING)) for x in (reference, signal)]).astype(np.float64)
    spectra = spectra[..., lowest * FRAMING.fft_size // RATE :]
    levels = 10 * np.log10(np.maximum(spectra, max(spectra[0].max() * 10 ** (-LSD_RANGE_DB / 10), 1e-20)))
    return float(np.sqrt(np.mean((levels[0] - levels[1]) ** 2, axis=1)).mean())


MEASURES: dict[str, Callable[[np.ndarray, np.ndarray], float | None]] = {
    "estoi": extended_stoi,
    "pesq": wideband_pesq,
    "lsd": log_spectral_distance,
    "high_lsd": partial(log_spectral_distance, lowest=HIGH_BAND),
}


def compare_signals(reference: np.ndarray, signal: np.ndarray) -> dict[str, float | None]:
    """Every measure, over the length that the two share. Silence and less than a frame have none."""
    reference, signal = reference[: len(signal)], signal[: len(reference)]
    defined = len(signal) >= FRAMING.window and reference.any() and signal.any()
    return {name: measure(reference, signal) if defined else None for name, measure in MEASURES.items()}
