"""Restoring audio as it arrives: a short block slides along it, and the middle of each is given out."""

from collections.abc import Iterable, Iterator

import numpy as np

from cr.errors import CrError

# Seconds. Each is a multiple of 0.16, which is a whole number of samples at every usual rate, and of pairs of frames.
PAST, STEP, AHEAD = 3.36, 0.48, 0.96
SEAM, FADE = 0.16, 0.008  # seconds within which one block's output gives way to the next one's, and that this takes


def windows(pieces: Iterable[np.ndarray], rate: int) -> Iterator[tuple[np.ndarray, int, int, int]]:
    """Overlapping blocks of the pieces, whose first axis is time, each as soon as its last sample has come.

    With each come three places in the whole recording: its own first sample, and the start and end of its new part.
    """
    past, step, ahead = (round(seconds * rate) for seconds in (PAST, STEP, AHEAD))
    held, first, done, end = list[np.ndarray](), 0, 0, 0
    for piece in pieces:
        if held and piece.shape[1:] != held[0].shape[1:]:
            raise CrError(f"a piece of shape {piece.shape} has other channels than the one before it")
        held.append(piece)
        end += len(piece)
        while end >= done + step + ahead:
            audio = held[0] if len(held) == 1 else np.concatenate(held)
            yield audio[: done + step + ahead - first], first, done, done + step
            done += step
            spent = max(0, done - past) - first
            held, first = [audio[spent:]], first + spent
    if end > done:
        yield np.concatenate(held), first, done, end


def hand_over(earlier: np.ndarray, later: np.ndarray, rate: int) -> np.ndarray:
    """`later`, but beginning as `earlier` does. They change places where they differ least, within SEAM."""
    fade, shared = max(1, round(FADE * rate)), min(len(earlier), len(later), round(SEAM * rate))
    if shared < fade:
        return later
    difference = np.cumsum(np.square(earlier[:shared] - later[:shared], dtype=np.float64))
    start = int((difference[fade - 1 :] - np.r_[0, difference[:-fade]]).argmin())
    weights = np.clip((np.arange(shared, dtype=np.float32) - start + 1) / (fade + 1), 0, 1)
    return np.concatenate([earlier[:shared] + weights * (later[:shared] - earlier[:shared]), later[shared:]])
