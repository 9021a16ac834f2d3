"""Pitch tracks and pitch marks of clean speech, and the periodicity of any sound."""

import numpy as np
import scipy

from cr.dsp.framing import Framing
from cr.dsp.stft import power, window
from cr.dsp.viterbi import viterbi

LOWEST, HIGHEST = 55.0, 500.0  # Hz
RUMBLE = 190  # Hz
CANDIDATES = 5
FRAMES_AT_ONCE = 5000
VOICING_THRESHOLD = 0.5
JUMP_COST = 0.6  # per octave between neighbouring frames
VOICING_COST = 0.15


def track_pitch(samples: np.ndarray, framing: Framing) -> np.ndarray:
    """(frames,) Hz, 0 where unvoiced: autocorrelation peaks joined by Viterbi, after Boersma (1993)."""
    size, centres = int(0.044 * framing.rate), framing.centres(framing.count(len(samples)))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (size // 2, size)), size)
    parts = (centres[start : start + FRAMES_AT_ONCE] for start in range(0, len(centres), FRAMES_AT_ONCE))
    return np.concatenate([np.zeros(0, np.float32), *(_track(windows[part], framing.rate) for part in parts)])


def _track(frames: np.ndarray, rate: int) -> np.ndarray:
    (count, size), longest = frames.shape, int(rate / LOWEST)
    taper, fft_size = window("hanning", size), scipy.fft.next_fast_len(size + longest + 2, real=True)
    spectra = power(scipy.fft.rfft(frames * taper, fft_size))
    spectra[:, : int(LOWEST * fft_size / rate)] = 0
    correlation = scipy.fft.irfft(spectra**0.75, fft_size)[:, : longest + 2]  # the root weakens formants
    of_taper = scipy.fft.irfft(power(scipy.fft.rfft(taper, fft_size)), fft_size)[: longest + 2]
    correlation /= (correlation[:, :1] + 1e-12) * (of_taper / of_taper[0]) ** 0.9

    left, middle, right = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    peaks = np.where((middle > left) & (middle >= right), middle, -1)
    peaks[:, : int(rate / HIGHEST)] = -1
    best = np.argpartition(peaks, -CANDIDATES, axis=1)[:, -CANDIDATES:]
    left, middle, right, strength = (np.take_along_axis(a, best, 1) for a in (left, middle, right, peaks))
    lag = best + 1 + np.clip(0.5 * (right - left) / np.maximum(2 * middle - left - right, 1e-9), -0.5, 0.5)
    octave = np.log2(rate / lag / LOWEST)

    energy = spectra.sum(1)
    quietness = np.clip(1 - 300 * energy / (energy.max() + 1e-20), 0, 1)
    scores = np.column_stack([strength + 0.02 * octave, VOICING_THRESHOLD + 0.4 * quietness])
    transitions = np.full((count - 1, CANDIDATES + 1, CANDIDATES + 1), -VOICING_COST)
    transitions[:, :-1, :-1] = -JUMP_COST * np.abs(octave[:-1, :, None] - octave[1:, None, :])
    transitions[:, -1, -1] = 0
    hertz = np.column_stack([rate / lag, np.zeros(count)])
    return hertz[np.arange(count), viterbi(scores, transitions)].astype(np.float32)


def periodicity(powers: np.ndarray, framing: Framing) -> np.ndarray:
    """(frames,) from (frames, bins): the highest autocorrelation at a voice's period, of the sound above any rumble."""
    flattened = np.sqrt(powers)
    flattened[:, : round(RUMBLE * framing.fft_size / framing.rate)] = 0
    correlation = np.fft.irfft(flattened)
    lags = slice(int(framing.rate / HIGHEST), framing.fft_size // 2)
    return correlation[:, lags].max(1, initial=0) / (correlation[:, 0] + 1e-20)


def cycles(pitch: np.ndarray, framing: Framing, length: int) -> np.ndarray:
    """(length,) the pitch periods elapsed at each sample, with unvoiced stretches bridged."""
    voiced = pitch > 0
    if not voiced.any():
        return np.arange(length) * (125 / framing.rate)
    return np.cumsum(np.interp(np.arange(length), framing.centres(len(pitch))[voiced], pitch[voiced] / framing.rate))


def crossings(elapsed: np.ndarray) -> np.ndarray:
    """The samples at which a rising count of periods reaches a whole number."""
    return np.searchsorted(elapsed, np.arange(np.ceil(elapsed[0]), elapsed[-1]))


def pitch_marks(samples: np.ndarray, pitch: np.ndarray, framing: Framing) -> np.ndarray:
    """One sample index per period, at the phase of the fundamental where the energy tends to peak."""
    if not pitch.any():
        return np.zeros(0, np.intp)
    elapsed = cycles(pitch, framing, len(samples))
    fundamental = samples * np.exp(-2j * np.pi * elapsed)
    for periods in (1.0, 1.4, 2.0):
        fundamental = scipy.ndimage.uniform_filter1d(
            fundamental, int(periods * framing.rate / np.median(pitch[pitch > 0]))
        )
    phase = np.maximum.accumulate(elapsed + np.unwrap(np.angle(fundamental)) / (2 * np.pi))
    voiced = np.interp(np.arange(len(samples)), framing.centres(len(pitch)), pitch > 0)
    peak = np.angle(np.sum(voiced * samples**2 * np.exp(2j * np.pi * phase))) / (2 * np.pi)
    return crossings(phase - peak)
