"""Audio from an estimated envelope and an excitation."""

import numpy as np

from cr.abys.spectrum import analyse, spreading
from cr.dsp.features import MfccOptions, dct_matrix, power_spectrum
from cr.dsp.pitch import crossings, cycles, track_pitch
from cr.dsp.stft import istft, stft

BREATH = 0.1  # the level of the noise in voiced excitation
SHAPING_PASSES = 2
MAX_LOG_GAIN = 30.0


def _excitation(samples: np.ndarray, features: MfccOptions) -> np.ndarray:
    """Pulses at the pitch of `samples` where they are voiced, and white noise elsewhere, both of unit power."""
    framing, length = features.framing, len(samples)
    pitch = track_pitch(samples, framing)
    voiced = np.interp(np.arange(length), framing.centres(len(pitch)), pitch > 0)
    marks = crossings(cycles(pitch, framing, length))
    pulses = np.zeros(length)
    pulses[marks[1:]] = np.sqrt(np.diff(marks))
    return voiced * pulses + np.maximum(1 - voiced, BREATH) * np.random.default_rng(0).standard_normal(length)


def _shape(samples: np.ndarray, cepstra: np.ndarray, features: MfccOptions) -> np.ndarray:
    """Filter smoothly until the signal has these cepstra."""
    for _ in range(SHAPING_PASSES):
        change = (cepstra - analyse(power_spectrum(samples, features), features)) @ dct_matrix(features).T
        gains = np.exp(np.minimum(change, MAX_LOG_GAIN) @ spreading(features) / 2)
        samples = istft(stft(samples, features.framing) * gains, features.framing, len(samples))
    return samples


def resynthesise(noisy: np.ndarray, mask: np.ndarray, cepstra: np.ndarray, features: MfccOptions) -> np.ndarray:
    """Samples as long as `noisy` whose envelope is that of the (frames, cepstra), which have no lifter.

    The input excites it as far as the (frames, bins) mask trusts the input, and pulses and noise do the rest.
    """
    framing = features.framing
    kept = stft(noisy, framing) * mask
    synthetic = _shape(_excitation(istft(kept, framing, len(noisy)), features), cepstra, features)
    mixed = istft(kept + stft(synthetic, framing) * np.sqrt(1 - mask**2), framing, len(noisy))
    return _shape(mixed, cepstra, features).astype(np.float32)
