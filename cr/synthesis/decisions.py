"""Decisions that hold for stretches of a recording."""

import numpy as np

from cr.dsp.framing import Framing
from cr.dsp.level import smooth
from cr.dsp.stft import power
from cr.dsp.viterbi import viterbi

SWITCH = 0.3  # seconds of full support that a change of mind costs


def decide(support: np.ndarray, framing: Framing) -> np.ndarray:
    """(frames,) bool, true in the stretches where the support, cut off at -1 and 1, is mostly positive."""
    support, cost = np.clip(support, -1, 1), SWITCH * framing.rate / framing.hop
    if min(support[support > 0].sum(), -support[support < 0].sum()) < cost:
        return np.full(len(support), support.sum() > 0)
    transitions = np.broadcast_to(cost * (np.eye(2) - 1), (len(support) - 1, 2, 2))
    return viterbi(np.column_stack([np.zeros(len(support)), support]), transitions) == 1


def fade(taken: np.ndarray, framing: Framing) -> np.ndarray:
    """(frames,) weights from 0 to 1 that follow a decision without a click."""
    return smooth(taken, 0.08, framing) if taken.any() and not taken.all() else taken.astype(np.float32)


def per_sample(weights: np.ndarray, framing: Framing, length: int, rate: int | None = None) -> np.ndarray:
    """(length,) from (frames,) weights, or one weight for all if they are equal. `rate` is the samples', if another."""
    if weights.min() == weights.max():
        return weights[:1].astype(np.float32)
    centres = framing.centres(len(weights)) * ((rate or framing.rate) / framing.rate)
    return np.interp(np.arange(length, dtype=float), centres, weights).astype(np.float32)


def stretched(weights: np.ndarray, length: int) -> np.ndarray:
    """The result of `per_sample`, for the same time in `length` samples."""
    if len(weights) not in (1, length):
        weights = np.interp(np.linspace(0, len(weights) - 1, length), np.arange(len(weights)), weights)
    return weights.astype(np.float32)


def top_gain(output: np.ndarray, damaged: np.ndarray) -> np.ndarray:
    """(frames,) the gain, at most 1, that the upper third of the (frames, bins) spectra got."""
    top = slice(output.shape[1] * 2 // 3, output.shape[1] * 15 // 16)
    return np.sqrt(np.minimum(power(output[:, top]).sum(1) / (power(damaged[:, top]).sum(1) + 1e-12), 1))
