"""Overlap-add of pieces of a recording."""

import numpy as np


def nearest(marks: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The one of the sorted `marks` nearest to each position; the positions themselves if there are no marks."""
    if len(marks) == 0:
        return positions
    index = np.searchsorted(marks, positions)
    before, after = marks[np.maximum(index - 1, 0)], marks[np.minimum(index, len(marks) - 1)]
    return np.where(positions - before <= after - positions, before, after)


def splice(audio: np.ndarray, sources: np.ndarray, targets: np.ndarray, gains: np.ndarray, length: int) -> np.ndarray:
    """(length,) samples in which `audio[sources[i]] * gains[i]` falls at the rising `targets[i]`.

    Each piece fades into the next between their targets, so pieces that keep their spacing are copied untouched.
    """
    spans = np.diff(targets, prepend=0, append=length)
    shifts, gains = np.pad(sources - targets, 1, "edge"), np.pad(gains.astype(np.float32), 1, "edge")
    time = np.arange(length)
    progress = (time - np.repeat(np.append(0, targets), spans)).astype(np.float32)
    fade = 0.5 - 0.5 * np.cos(progress * np.repeat((np.pi / np.maximum(spans, 1)).astype(np.float32), spans))
    leaving = audio.take(time + np.repeat(shifts[:-1], spans), mode="clip") * np.repeat(gains[:-1], spans)
    entering = audio.take(time + np.repeat(shifts[1:], spans), mode="clip") * np.repeat(gains[1:], spans)
    return leaving + fade * (entering - leaving)
