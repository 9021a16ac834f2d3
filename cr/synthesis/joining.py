"""The audio of a path of units."""

import numpy as np

from cr.dsp.features import FULL_SCALE
from cr.dsp.framing import Framing
from cr.dsp.pitch import crossings, cycles
from cr.dsp.splice import nearest, splice
from cr.search.dictionary import Dictionary


def _gains(path: np.ndarray, level: np.ndarray, dictionary: Dictionary) -> np.ndarray:
    return np.exp((level - dictionary.level[path]) / 2) / FULL_SCALE


def join_as_recorded(
    path: np.ndarray, level: np.ndarray, dictionary: Dictionary, framing: Framing, length: int
) -> np.ndarray:
    """Copy runs of units untouched, at the (frames,) running `level`. A voiced join shifts to line up the periods."""
    sources, voiced = dictionary.centres[path], dictionary.pitch[path] > 0
    for join in np.flatnonzero(np.diff(path) != 1) + 1:
        start = dictionary.centres[path[join]]
        if voiced[join - 1] and voiced[join]:
            expected = sources[join - 1] + framing.hop
            phase = expected - nearest(dictionary.marks, expected)
            start = nearest(dictionary.marks, start - phase) + phase
        sources[join:] += start - sources[join]
    return splice(dictionary.audio, sources, framing.centres(len(path)), _gains(path, level, dictionary), length)


def join_at_pitch(
    path: np.ndarray, level: np.ndarray, pitch: np.ndarray, dictionary: Dictionary, framing: Framing, length: int
) -> np.ndarray:
    """Lay the voiced units' periods out at the (frames,) `pitch` in Hz (PSOLA), so that no join breaks a period."""
    centres = framing.centres(len(path))
    targets = np.append(0, crossings(cycles(pitch, framing, length)))
    frames = np.clip((targets - centres[0] + framing.hop // 2) // framing.hop, 0, len(path) - 1)
    units = path[frames]
    sources = dictionary.centres[units] + targets - centres[frames]
    sources = np.where(dictionary.pitch[units] > 0, nearest(dictionary.marks, sources), sources)
    return splice(dictionary.audio, sources, targets, _gains(units, level[frames], dictionary), length)
