"""Who spoke when, in NIST's RTTM format."""

from collections.abc import Container, Iterable, Mapping
from pathlib import Path

from cr.io.text import read_lines

Turns = Mapping[str, Iterable[tuple[float, float]]]  # by talker, the seconds at which each starts and ends


def rttm_lines(recording: str, turns: Turns) -> list[str]:
    """In order of time."""
    rows = sorted((start, end, talker) for talker, own in turns.items() for start, end in own)
    return [f"SPEAKER {recording} 1 {s:.3f} {e - s:.3f} <NA> <NA> {talker} <NA> <NA>" for s, e, talker in rows]


def lines_without(path: Path, recordings: Container[str]) -> list[str]:
    """The lines of a file that are about other recordings."""
    return [line for _, line in read_lines(path) if "".join(line.split()[1:2]) not in recordings]
