"""From several channels to one: their mean, less the noise that a beamformer finds in it.

The channels come as their shares of the mean, (samples, channels), as `cr.dsp.channels.shares` gives them.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import scipy

from cr.dsp.framing import Framing
from cr.dsp.level import rms, smooth
from cr.dsp.spatial import beam_weights, cluster
from cr.dsp.stft import istft, power, stft
from cr.dsp.threads import one_thread

# What a network's mask leaves of (samples,): anybody's speech if the flag is set, and else that which it knows best.
Speech = Callable[[np.ndarray, bool], np.ndarray]

HOP, HOPS = 0.032, 4  # seconds, and the hops in a window, which is long so as to take in a room's early reflections
STRETCH, OVERLAP = 4.0, 0.25  # seconds for which one beamformer serves, and in which it gives way to the next
SHORTEST = 0.5  # seconds; less has too few frames to learn directions from
CLEAN = 0.07  # if the mask takes under this share of the amplitude, a beamformer has nothing to gain
MOST_COMPONENTS = 8
WEAKEST = 1e-4  # the power, against the strongest component's, under which one holds nothing of use
# What the beamformer would remove is judged over a span of seconds, and in patches of seconds and Hz. For each, the
# mean takes over between two shares of speech.
SPAN, SPAN_SHARES = 1.0, (0.2, 0.45)
PATCH, PATCH_SHARES = (0.29, 320), (0.1, 0.4)


def _components(shares: np.ndarray) -> np.ndarray:
    """(channels, components) the strongest principal axes. Channels that only repeat one signal have one."""
    powers, axes = np.linalg.eigh(np.cov(shares.T))
    return axes[:, powers > WEAKEST * max(powers[-1], 1e-20)][:, -MOST_COMPONENTS:].astype(np.float32)


def _mask(spectra: np.ndarray, speech: np.ndarray) -> np.ndarray:
    return power(speech) / (power(speech) + power(spectra - speech) + 1e-30)


def _harmless(spoken: np.ndarray, total: np.ndarray, shares: tuple[float, float]) -> np.ndarray:
    """From 1 where the power `spoken` is under the first share of the `total`, to 0 where it is over the second."""
    return np.clip((shares[1] - spoken / (np.abs(total) + 1e-30)) / (shares[1] - shares[0]), 0, 1)


def _spare_speech(removed: np.ndarray, speech: np.ndarray, framing: Framing, known: int) -> np.ndarray:
    """The (frames, bins) spectra `removed`, less their `speech`, and faded out where and when there is much."""
    powers = power(removed) * _mask(removed, speech), power(removed)
    patch = round(PATCH[0] / HOP) | 1, round(PATCH[1] * framing.fft_size / framing.rate) | 1
    spoken, total = (smooth(part[:, :known].sum(1), SPAN, framing) for part in powers)
    near_spoken, near_total = (scipy.ndimage.uniform_filter(part, patch) for part in powers)
    gain = np.minimum(_harmless(spoken, total, SPAN_SHARES)[:, None], _harmless(near_spoken, near_total, PATCH_SHARES))
    return (removed - speech) * gain


def _noise(shares: np.ndarray, rate: int, speech: Speech, speech_rate: int) -> np.ndarray:
    """(samples,) what to take from the mean of one stretch.

    A beamformer listens in one direction, so it would also remove a second talker, or one who has moved. The network
    therefore hears what would be removed, and where that is speech, it stays.
    """
    length = len(shares)
    if length < SHORTEST * rate or (axes := _components(shares)).shape[1] < 2:
        return np.zeros(length, np.float32)
    given = shares.sum(1)
    if rms(given - (kept := speech(given, False))) < CLEAN * rms(given):
        return np.zeros(length, np.float32)
    framing = Framing(rate, HOPS * round(HOP * rate), round(HOP * rate))
    known = int(min(0.5, 0.45 * speech_rate / rate) * framing.fft_size) + 1  # the bins that the network hears well
    spectra, mean = np.stack([stft(part, framing).T for part in axes.T @ shares.T], 2), axes.sum(0)

    prior = _mask(spectra[:known] @ mean, stft(kept, framing).T[:known])
    mask = cluster(spectra[:known], prior)
    above = np.broadcast_to(mask[known // 2 :].mean(0), (len(spectra) - known, mask.shape[1]))
    weights = beam_weights(spectra, np.concatenate([mask, above]), mean)

    removed = (spectra @ (mean - weights)[..., None])[..., 0].T
    spoken = stft(speech(istft(removed, framing, length), True), framing)
    return istft(_spare_speech(removed, spoken, framing, known), framing, length)


def _stretches(pieces: Iterable[np.ndarray], step: int, overlap: int) -> Iterator[tuple[np.ndarray, bool]]:
    """Overlapping stretches, each with whether it is the last. That one may be up to half a step longer."""
    held = None
    for piece in pieces:
        held = piece if held is None else np.concatenate([held, piece])
        while len(held) > step * 3 // 2:
            yield held[: step + overlap], False
            held = held[step:]
    if held is not None:
        yield held, True


def beamform(pieces: Iterable[np.ndarray], rate: int, speech: Speech, speech_rate: int) -> Iterator[np.ndarray]:
    """(samples,) pieces, aligned with the (samples, channels) `pieces` and the same however those are cut.

    `speech` takes and gives audio at `rate` Hz, but hears it at `speech_rate`.
    """
    step, before = round(STRETCH * rate), np.zeros(0, np.float32)
    for shares, last in _stretches(pieces, step, round(OVERLAP * rate)):
        with one_thread():
            noise, count = _noise(shares, rate, speech, speech_rate), len(before)
        noise[:count] += np.linspace(1, 0, count, dtype=np.float32) * (before - noise[:count])
        yield (shares.sum(1) - noise)[: None if last else step]
        before = noise[step:]
