"""From several channels to one: their mean, less the noise that a beamformer finds in it.

The channels come as their shares of the mean, (samples, channels), as `cr.dsp.channels.shares` gives them.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from cr.dsp.framing import Framing
from cr.dsp.level import smooth
from cr.dsp.spatial import beam_weights, cluster
from cr.dsp.stft import istft, power, stft

# What a network's mask leaves of (samples,): anybody's speech if the flag is set, and else that which it knows best.
Speech = Callable[[np.ndarray, bool], np.ndarray]

HOP, HOPS = 0.032, 4  # seconds, and the hops in a window, which is long so as to take in a room's early reflections
STRETCH, OVERLAP = 4.0, 0.25  # seconds for which one beamformer serves, and in which it gives way to the next
SHORTEST = 0.5  # seconds; less has too few frames to learn directions from
MOST_COMPONENTS = 8
WEAKEST = 1e-4  # the power, against the strongest component's, under which one holds nothing of use
SPAN = 1.0  # seconds over which what the beamformer would remove is judged
HARMLESS, HARMFUL = 0.2, 0.45  # shares of speech in that, between which the mean takes over


def _components(shares: np.ndarray) -> np.ndarray:
    """(channels, components) the strongest principal axes. Channels that only repeat one signal have one."""
    powers, axes = np.linalg.eigh(np.cov(shares.T))
    return axes[:, powers > WEAKEST * max(powers[-1], 1e-20)][:, -MOST_COMPONENTS:].astype(np.float32)


def _mask(spectra: np.ndarray, speech: np.ndarray) -> np.ndarray:
    return power(speech) / (power(speech) + power(spectra - speech) + 1e-30)


def _removable(removed: np.ndarray, speech: np.ndarray, framing: Framing) -> np.ndarray:
    """(frames,) from 1 where the (frames, bins) spectra `removed` are noise, to 0 where they hold much `speech`."""
    parts = power(removed) * _mask(removed, speech), power(removed)
    spoken, total = (smooth(part.sum(1), SPAN, framing) for part in parts)
    return np.clip((HARMFUL - spoken / (total + 1e-30)) / (HARMFUL - HARMLESS), 0, 1)


def _noise(shares: np.ndarray, rate: int, speech: Speech, speech_rate: int) -> np.ndarray:
    """(samples,) what to take from the mean of one stretch.

    A beamformer listens in one direction, so it would also remove a second talker, or one who has moved. The network
    therefore hears what would be removed, and where that is speech, it stays.
    """
    length = len(shares)
    if length < SHORTEST * rate or (axes := _components(shares)).shape[1] < 2:
        return np.zeros(length, np.float32)
    framing = Framing(rate, HOPS * round(HOP * rate), round(HOP * rate))
    known = int(min(0.5, 0.45 * speech_rate / rate) * framing.fft_size) + 1  # the bins that the network hears well
    spectra, mean = np.stack([stft(part, framing).T for part in axes.T @ shares.T], 2), axes.sum(0)

    prior = _mask(spectra[:known] @ mean, stft(speech(shares.sum(1), False), framing).T[:known])
    mask = cluster(spectra[:known], prior)
    above = np.broadcast_to(mask[known // 2 :].mean(0), (len(spectra) - known, mask.shape[1]))
    weights = beam_weights(spectra, np.concatenate([mask, above]), mean)

    removed = (spectra @ (mean - weights)[..., None])[..., 0].T
    spoken = stft(speech(istft(removed, framing, length), True), framing)
    return istft(removed * _removable(removed[:, :known], spoken[:, :known], framing)[:, None], framing, length)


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
        noise, count = _noise(shares, rate, speech, speech_rate), len(before)
        noise[:count] += np.linspace(1, 0, count, dtype=np.float32) * (before - noise[:count])
        yield (shares.sum(1) - noise)[: None if last else step]
        before = noise[step:]
