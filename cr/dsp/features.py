"""Log-mel and MFCC features as Kaldi defines them, without dither."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

from cr.dsp.framing import Framing
from cr.dsp.stft import WINDOW_TYPES, power, rfft, window
from cr.errors import CrError

FULL_SCALE = 32768.0  # Kaldi reads samples as 16-bit integers
EPSILON = float(np.finfo(np.float32).eps)
FRAMES_AT_ONCE = 4096


@dataclass(frozen=True)
class FbankOptions:
    """The options of compute-fbank-feats, with its defaults. Times are in ms and frequencies in Hz."""

    sample_frequency: float = 16000.0
    frame_length: float = 25.0
    frame_shift: float = 10.0
    snip_edges: bool = True
    window_type: str = "povey"
    preemphasis_coefficient: float = 0.97
    remove_dc_offset: bool = True
    num_mel_bins: int = 23
    low_freq: float = 20.0
    high_freq: float = 0.0
    use_energy: bool = False
    energy_floor: float = 0.0
    dither: float = 0.0

    def __post_init__(self) -> None:
        if self.window_type not in WINDOW_TYPES:
            raise CrError(f"--window-type={self.window_type} is not one of {', '.join(WINDOW_TYPES)}")
        if self.dither:
            raise CrError("--dither must be 0: features here are deterministic")
        if not 1000 <= self.sample_frequency <= 768000:
            raise CrError("--sample-frequency must lie between 1000 and 768000")
        in_order = 0 < self.frame_shift <= self.frame_length <= 1 << 16
        if not in_order or self.framing.hop < 1 or self.framing.window > 1 << 16:
            raise CrError("--frame-shift must be positive and at most --frame-length, which is at most 65536 samples")
        most = min(self.framing.fft_size // 2, 1024)
        if not 3 <= self.num_mel_bins <= most:
            raise CrError(f"--num-mel-bins must lie between 3 and {most}")
        if not (0 <= self.preemphasis_coefficient <= 1 and 0 <= self.energy_floor <= 1e30):
            raise CrError("--preemphasis-coefficient must lie between 0 and 1, and --energy-floor between 0 and 1e30")
        if not 0 <= self.low_freq < self.top_freq - 1 < self.top_freq <= self.sample_frequency / 2:
            raise CrError("--low-freq and --high-freq must be in order, and at most half of --sample-frequency")

    @property
    def top_freq(self) -> float:
        return self.high_freq if self.high_freq > 0 else self.sample_frequency / 2 + self.high_freq

    @property
    def framing(self) -> Framing:
        window, hop = (int(self.sample_frequency * ms / 1000) for ms in (self.frame_length, self.frame_shift))
        return Framing(int(self.sample_frequency), window, hop, self.snip_edges)


@dataclass(frozen=True)
class MfccOptions(FbankOptions):
    """The options of compute-mfcc-feats, with its defaults."""

    use_energy: bool = True
    num_ceps: int = 13
    cepstral_lifter: float = 22.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.num_ceps <= self.num_mel_bins:
            raise CrError("--num-ceps must lie between 1 and --num-mel-bins")


def mel_scale(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log(1 + np.asarray(hertz, np.float32) / 700, dtype=np.float64).astype(np.float32)


@cache
def mel_filters(options: FbankOptions) -> np.ndarray:
    """(bins, bands) triangular weights on the bins of a power spectrum, rounded at each step as Kaldi's are."""
    size = options.framing.fft_size
    low, top = mel_scale(options.low_freq), mel_scale(options.top_freq)
    edges = low + np.arange(options.num_mel_bins + 2, dtype=np.float32) * ((top - low) / (options.num_mel_bins + 1))
    bins, widths = mel_scale(np.arange(size // 2 + 1) * options.sample_frequency / size)[:, None], np.diff(edges)
    return np.maximum(0, np.minimum((bins - edges[:-2]) / widths[:-1], (edges[2:] - bins) / widths[1:]))


@cache
def dct_matrix(options: MfccOptions) -> np.ndarray:
    """(bands, cepstra), with orthonormal columns."""
    return scipy.fft.dct(np.eye(options.num_mel_bins), norm="ortho")[:, : options.num_ceps]


def lifter(options: MfccOptions) -> np.ndarray:
    """(cepstra,) the weight of each cepstral coefficient."""
    size = options.cepstral_lifter
    return 1 + size / 2 * np.sin(np.pi * np.arange(options.num_ceps) / size) if size else np.ones(options.num_ceps)


def _raw_frames(samples: np.ndarray, options: FbankOptions) -> np.ndarray:
    frames = options.framing.frames(samples * FULL_SCALE)
    return frames - frames.mean(1, keepdims=True) if options.remove_dc_offset else frames


def _log_energy(samples: np.ndarray, options: FbankOptions) -> np.ndarray:
    return np.log(np.maximum((_raw_frames(samples, options) ** 2).sum(1), max(EPSILON, options.energy_floor)))


def power_spectrum(samples: np.ndarray, options: FbankOptions) -> np.ndarray:
    """(frames, bins) on Kaldi's scale, from samples between -1 and 1."""
    frames = _raw_frames(samples, options)
    if options.preemphasis_coefficient:
        frames = frames - options.preemphasis_coefficient * np.hstack([frames[:, :1], frames[:, :-1]])
    return power(rfft(frames * window(options.window_type, frames.shape[1]), options.framing.fft_size))


def log_mel(spectrum: np.ndarray, options: FbankOptions) -> np.ndarray:
    """(frames, bands) from a (frames, bins) power spectrum."""
    return np.log(np.maximum(spectrum @ mel_filters(options), EPSILON))


def fbank(samples: np.ndarray, options: FbankOptions) -> np.ndarray:
    """(frames, bands), after a first column of log energy if `use_energy`."""
    features = log_mel(power_spectrum(samples, options), options)
    if options.use_energy:
        features = np.column_stack([_log_energy(samples, options), features])
    return features.astype(np.float32, copy=False)


def mfcc(samples: np.ndarray, options: MfccOptions) -> np.ndarray:
    """(frames, cepstra). With `use_energy`, log energy replaces the first."""
    features = log_mel(power_spectrum(samples, options), options) @ dct_matrix(options) * lifter(options)
    if options.use_energy:
        features[:, 0] = _log_energy(samples, options)
    return features.astype(np.float32)


def features_of(samples: np.ndarray, options: FbankOptions) -> np.ndarray:
    """(frames, dimensions), computed a stretch at a time so that a long recording needs little more than itself."""
    hop, margin = options.framing.hop, options.framing.window // options.framing.hop + 1
    parts = []
    for first in range(0, max(1, options.framing.count(len(samples))), FRAMES_AT_ONCE):
        lead = min(first, margin)
        stretch = samples[(first - lead) * hop : (first + FRAMES_AT_ONCE + margin) * hop]
        features = mfcc(stretch, options) if isinstance(options, MfccOptions) else fbank(stretch, options)
        parts.append(features[lead : lead + FRAMES_AT_ONCE])
    return np.concatenate(parts)
