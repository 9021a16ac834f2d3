"""The best path through a trellis."""

import numpy as np


def viterbi(scores: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """(frames,) the states that maximise the sum of scores and transitions.

    `scores` is (frames, states). `transitions[t, i, j]` scores going from state i at frame t to state j at t + 1.
    """
    best = scores.copy()
    for before, step, after in zip(best[:, :, None], transitions, best[1:], strict=False):
        after += np.maximum.reduce(step + before)
    path = np.zeros(len(scores), np.intp)
    if len(scores):
        state = path[-1] = best[-1].argmax()
        for frame in range(len(scores) - 2, -1, -1):
            state = path[frame] = (best[frame] + transitions[frame, :, state]).argmax()
    return path
