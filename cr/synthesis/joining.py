"""The audio of a path of units."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cr.dsp.features import FULL_SCALE
from cr.dsp.framing import Framing
from cr.dsp.splice import splice
from cr.search.dictionary import Dictionary

MOST_SHIFT = 0.006  # seconds


def join(path: np.ndarray, level: np.ndarray, dictionary: Dictionary, framing: Framing, length: int) -> np.ndarray:
    """Copy runs of units untouched, at the (frames,) running `level`, each shifted to line up with the one before."""
    audio, hop, reach = dictionary.audio, framing.hop, min(int(MOST_SHIFT * framing.rate), framing.hop)
    centres, shifts = dictionary.centres[path], np.zeros(len(path), int)
    preference = 1 - 0.2 * np.linspace(-1, 1, 2 * reach + 1, dtype=np.float32) ** 2
    firsts, shift = np.flatnonzero(np.diff(path) != 1) + 1, 0
    entering = sliding_window_view(audio, hop + 2 * reach)[centres[firsts] - hop - reach].astype(np.float32)
    for first, end, around in zip(firsts.tolist(), centres[firsts - 1].tolist(), entering, strict=True):
        likeness = np.correlate(around, audio[end + shift : end + shift + hop].astype(np.float32))
        best = int((likeness * preference).argmax())
        shifts[first:] = shift = best - reach if best or likeness.any() else 0
    gains = np.exp((level - dictionary.level[path]) / 2) / FULL_SCALE
    return splice(audio, centres + shifts, framing.centres(len(path)), gains, length)


def fade_ends(samples: np.ndarray, framing: Framing) -> np.ndarray:
    """2 ms at each end, in place, so that blocks meet without a click."""
    ramp = np.linspace(0, 1, min(framing.rate // 500, len(samples)), dtype=np.float32)
    samples[: len(ramp)] *= ramp
    samples[len(samples) - len(ramp) :] *= ramp[::-1]
    return samples
