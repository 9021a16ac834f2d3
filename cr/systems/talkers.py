"""What a system that tells talkers apart says of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cr.dsp.framing import Framing
from cr.errors import CrError
from cr.io.failures import name_some

UNNAMED = "talker"  # the talker of a corpus that names none


class Turn(NamedTuple):
    """A stretch in which one talker speaks, in seconds."""

    start: float
    end: float


class Speaking(NamedTuple):
    """One talker's part of a recording."""

    samples: np.ndarray
    turns: list[Turn]


def turns_of(speaks: np.ndarray, framing: Framing, seconds: float) -> list[Turn]:
    """The stretches in which (frames,) bool is true, in audio of so many `seconds`."""
    edges = np.flatnonzero(np.diff(speaks, prepend=False, append=False))
    times = np.where(edges == len(speaks), seconds, np.minimum(edges * framing.hop / framing.rate, seconds))
    return [Turn(start, end) for start, end in times.reshape(-1, 2).tolist() if start < end]


def followed_by(turns: list[Turn], later: Sequence[Turn], offset: float) -> None:
    """Add the turns of a block that begins at `offset` seconds. A turn that crosses into that block stays one."""
    for start, end in later:
        goes_on = turns and offset + start - turns[-1].end < 0.001
        turns.append(Turn(turns.pop().start if goes_on else offset + start, offset + end))


def by_talker(recordings: Sequence[Sequence[str]], numbers: Iterable[int]) -> dict[str, dict[str, list[int]]]:
    """Some `numbers` of a dictionary's recordings, by talker and then by utterance."""
    spoken: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number in numbers:
        utterance, talker = recordings[number]
        spoken[talker][utterance].append(number)
    return spoken


def find_talker(name: str, talkers: Sequence[str], model: object) -> str:
    """A model's only talker answers to any name, if the corpus gave none."""
    if list(talkers) == [UNNAMED]:
        return UNNAMED
    if name not in talkers:
        raise CrError(f"{model}: has no talker {name}, only {name_some(list(talkers), 20)}")
    return name
