"""Measures that compare a signal with its aligned reference, both at 16 kHz. None means undefined."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pesq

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


def stoi(reference: np.ndarray, signal: np.ndarray, extended: bool = False) -> float | None:
    """Undefined with less than 0.4 s of speech, where pystoi warns and returns a stand-in."""
    import pystoi  # slow to import, and not needed where all scores are in the cache

    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            return float(pystoi.stoi(reference, signal, RATE, extended=extended))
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


def scale_invariant_sdr(reference: np.ndarray, signal: np.ndarray) -> float:
    """The energy of the part of `signal` that is a multiple of `reference`, over that of the rest, within ±100 dB."""
    x, y = (samples - samples.mean(dtype=np.float64) for samples in (reference, signal))
    target, floor = x * (x @ y) / max(x @ x, 1e-30), max(1e-10 * (y @ y), 1e-30)
    return float(10 * np.log10(max(target @ target, floor) / max(np.sum((y - target) ** 2), floor)))


MEASURES: dict[str, Callable[[np.ndarray, np.ndarray], float | None]] = {
    "estoi": partial(stoi, extended=True),
    "stoi": stoi,
    "si_sdr": scale_invariant_sdr,
    "pesq": wideband_pesq,
    "lsd": log_spectral_distance,
    "high_lsd": partial(log_spectral_distance, lowest=HIGH_BAND),
}


def comparable(*signals: np.ndarray) -> bool:
    """Silence, and less than one frame, cannot be measured."""
    return all(len(signal) >= FRAMING.window and signal.any() for signal in signals)
