"""Word times in NIST's CTM format: `id channel start duration word [confidence]`."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from cr.dsp.framing import Framing
from cr.errors import CrError
from cr.io.text import read_lines, write_lines

PAUSES = {"<eps>", "<sil>", "sil", "sp", "!sil", "<s>", "</s>"}
GRID_TICKS = 25000  # per second


class TimedWord(NamedTuple):
    """Times are in seconds."""

    word: str
    start: float
    end: float


def timed_words(words: Iterable[tuple[str, int, int]], framing: Framing) -> list[TimedWord]:
    """From (word, first frame, frame count). A boundary lies halfway between the centres of two frames."""
    origin, hop = (int(framing.centres(1)[0]) - framing.hop / 2) / framing.rate, framing.hop / framing.rate
    return [TimedWord(word, origin + first * hop, origin + (first + count) * hop) for word, first, count in words]


def read_ctm(path: Path | str) -> dict[str, list[TimedWord]]:
    """Each id's words in order of time, without pauses."""
    words: dict[str, list[TimedWord]] = {}
    for number, line in read_lines(path):
        if line.startswith(";;"):
            continue
        try:
            key, _, first, length, word, *_ = line.split()
            start, duration = float(first), float(length)
            if not (0 <= start < math.inf and 0 <= duration < math.inf):
                raise ValueError
        except ValueError as error:
            raise CrError(f"{path}:{number}: expected id, channel, start, duration and word") from error
        if word.lower() not in PAUSES:
            words.setdefault(key, []).append(TimedWord(word, start, start + duration))
    return {key: sorted(timed, key=lambda word: word.start) for key, timed in words.items()}


def write_ctm(path: Path | str, words: Mapping[str, Iterable[TimedWord]]) -> None:
    rows = ((key, *timed) for key in sorted(words) for timed in words[key])
    write_lines(path, (f"{key} 1 {start:.3f} {end - start:.3f} {word}" for key, word, start, end in rows))


def read_grid_alignment(path: Path | str) -> list[TimedWord]:
    """The words of one of the GRID corpus's `.align` files."""
    words = []
    for number, line in read_lines(path):
        try:
            start, end, word = line.split()
            words.append(TimedWord(word, int(start) / GRID_TICKS, int(end) / GRID_TICKS))
        except ValueError as error:
            raise CrError(f"{path}:{number}: expected a start, an end and a word") from error
    return [timed for timed in words if timed.word not in PAUSES]
