"""The layouts in which well-known corpora unpack. Each tells from a file's path who speaks, and where the words are."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cr.errors import CrError
from cr.io.audio import audio_id
from cr.io.datadir import Table
from cr.io.text import parse_table, read_lines, read_table


@dataclass(frozen=True)
class Take:
    """One audio file. `name` is its id among its talker's files, and `script` the file that may hold its words."""

    name: str
    talker: str
    script: Path
    microphone: int = 1


@dataclass(frozen=True)
class Layout:
    """`take` is given an absolute path, and answers None if that is no file of this corpus."""

    title: str
    example: str
    take: Callable[[Path], Take | None]
    read: Callable[[Path], Table]
    shared_names: bool = False  # whether its talkers use the same names for their files


def _librispeech(path: Path) -> Take | None:
    if not (match := re.fullmatch(r"((\d+)-\d+)-\d+", path.stem)):
        return None
    return Take(path.stem, match[2], path.with_name(f"{match[1]}.trans.txt"))


def _ljspeech(path: Path) -> Take | None:
    if path.parent.name != "wavs" or not (script := path.parent.with_name("metadata.csv")).is_file():
        return None
    return Take(audio_id(path), "LJ", script)


def _vctk(path: Path) -> Take | None:
    match = re.fullmatch(r"(([ps]\d+)_\d+)(?:_mic([12]))?", path.stem)
    if not match or path.parent.name != match[2] or not path.parents[1].name.startswith("wav48"):
        return None
    return Take(match[1], match[2], path.parents[2] / "txt" / match[2] / f"{match[1]}.txt", int(match[3] or 1))


def _arctic(path: Path) -> Take | None:
    if path.parent.name != "wav" or not (match := re.fullmatch(r"cmu_\w\w_(\w+)_arctic", path.parents[1].name)):
        return None
    return Take(audio_id(path), match[1], path.parents[1] / "etc/txt.done.data")


def _read_metadata(path: Path) -> Table:
    """Lines of `id|words|words with the numbers spelled out`. It is no CSV: a quotation mark is part of the words."""
    lines = []
    for number, line in read_lines(path):
        name, *forms = (field.strip() for field in line.split("|"))
        if not forms:
            raise CrError(f"{path}:{number}: expected `id|words`, with | between the fields")
        name = audio_id(Path(f"{PurePosixPath(name).name.removesuffix('.wav')}.wav"))
        if words := next(filter(None, reversed(forms)), ""):
            lines.append((number, f"{name} {words}"))
    return parse_table(lines, path)


def read_sentence(path: Path) -> Table:
    """A file that holds the words of the one utterance that it is named after."""
    return {audio_id(path): " ".join(line for _, line in read_lines(path))}


def _read_prompts(path: Path) -> Table:
    """Festival's lines of `( id "words" )`."""
    lines = []
    for number, line in read_lines(path):
        if not (match := re.fullmatch(r'\(\s*(\S+)\s+"(.*)"\s*\)', line)):
            raise CrError(f'{path}:{number}: expected `( id "words" )`')
        lines.append((number, match[1] + " " + re.sub(r"\\(.)", r"\1", match[2])))
    return parse_table(lines, path)


LAYOUTS = {
    "librispeech": Layout("LibriSpeech", "19/198/19-198-0000.flac", _librispeech, read_table),
    "ljspeech": Layout("LJSpeech", "wavs/LJ001-0001.wav beside metadata.csv", _ljspeech, _read_metadata),
    "vctk": Layout("VCTK", "wav48/p225/p225_001.wav", _vctk, read_sentence),
    "arctic": Layout("CMU ARCTIC", "cmu_us_slt_arctic/wav/arctic_a0001.wav", _arctic, _read_prompts, True),
}
