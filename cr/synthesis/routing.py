"""What each stretch of the input gets: resynthesis, the input itself, the denoised input, or silence.

The evidence has four columns for each frame: the probabilities that the talker is present and that the input is
clean, the cosine of the best unit's key, and the log posterior that the language model gave up.
"""

from collections.abc import Sequence

import numpy as np

from cr.dsp.framing import Framing
from cr.dsp.level import smooth
from cr.search.viterbi import viterbi
from cr.synthesis.speech import speech_probability

RESYNTHESISED, PASSED, DENOISED, MUTED = range(4)
EVIDENCE = 5
SWITCH = 0.35  # seconds of full evidence that a change of route costs


def _decide(evidence: np.ndarray, framing: Framing, switch: float = SWITCH) -> np.ndarray:
    """(frames,) bool, true in the stretches where the evidence, between -1 and 1, is mostly positive."""
    cost = switch * framing.rate / framing.hop
    if min(evidence[evidence > 0].sum(), -evidence[evidence < 0].sum()) < cost:
        return np.full(len(evidence), evidence.sum() > 0)
    transitions = np.broadcast_to(cost * (np.eye(2) - 1), (len(evidence) - 1, 2, 2))
    return viterbi(np.column_stack([np.zeros(len(evidence)), evidence]), transitions) == 1


def confidence(evidence: np.ndarray, framing: Framing) -> np.ndarray:
    """(frames,) from 0 to 1: how well the dictionary explains the input."""
    present, likeness, misfit = evidence[:, [0, -2, -1]].T
    return smooth(present * np.clip(likeness, 0, 1) * np.exp(-misfit), 0.1, framing)


def choose_routes(
    samples: np.ndarray, evidence: np.ndarray, mel: np.ndarray, framing: Framing, fall_back: bool
) -> np.ndarray:
    """(frames,) routes. Without `fall_back`, all but digital silence is resynthesised."""
    routes = np.full(len(evidence), RESYNTHESISED)
    if not samples.any():
        routes[:] = MUTED
    elif fall_back:
        present, clean = evidence.T[:2]
        routes[_decide(2 * clean - 1, framing)] = PASSED
        if (unexplained := _decide(1 - 2 * present, framing)).any():
            speech = speech_probability(samples, framing.rate, framing.centres(len(routes)))
            routes[unexplained] = np.where(_decide(2 * speech - 0.3, framing), DENOISED, MUTED)[unexplained]
    return routes


def share(routes: np.ndarray, chosen: Sequence[int], framing: Framing, length: int) -> np.ndarray:
    """The weight of the chosen routes at each sample, or one weight for all."""
    taken = (routes[:, None] == chosen).any(1)
    if taken.all():
        return np.ones(1, np.float32)
    return np.interp(np.arange(length), framing.centres(len(routes)), smooth(taken, 0.08, framing)).astype(np.float32)


def fade_ends(samples: np.ndarray, framing: Framing) -> np.ndarray:
    """2 ms at each end, in place, so that blocks meet without a click."""
    ramp = np.linspace(0, 1, min(framing.rate // 500, len(samples)), dtype=np.float32)
    samples[: len(ramp)] *= ramp
    samples[len(samples) - len(ramp) :] *= ramp[::-1]
    return samples
