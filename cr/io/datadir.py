"""Kaldi data directories. A folder of audio, or one audio file, is read as one too."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np

from cr.dsp.resample import resample
from cr.errors import CrError
from cr.io.atomic import atomic_file, claim_dir
from cr.io.audio import audio_id, find_audio, join_blocks
from cr.io.failures import name_some
from cr.io.recordings import Recordings, Segment
from cr.io.streams import is_pipe, split_offset
from cr.io.text import read_table, write_table

Table = dict[str, str]

# What the ids of each file name. The first pattern that fits counts; `whole` files describe the whole directory.
KINDS = {
    "recording": ("wav.scp", "reco2*"),
    "speaker": ("spk2*", "cmvn.scp"),
    "utterance": ("segments", "text", "utt2*", "*.scp"),
    "whole": ("synthetic", "frame_shift", "*.conf"),
}
KEPT_PIPES = 16


def kind_of(name: str) -> str | None:
    if name.startswith(".") or name.endswith(("~", ".bak")):
        return None
    return next((kind for kind, patterns in KINDS.items() if any(fnmatch(name, p) for p in patterns)), None)


def data_files(folder: Path) -> dict[str, str]:
    """The kind of each file that belongs to a data directory, by name."""
    names = sorted(os.listdir(folder)) if folder.is_dir() else []
    return {name: kind for name in names if (kind := kind_of(name)) and (folder / name).is_file()}


def parse_segments(table: Table, recordings: Mapping[str, object], source: Path | str) -> dict[str, Segment]:
    segments = {key: Segment.parse(text, f"{source}: {key}") for key, text in table.items()}
    if missing := sorted({segment.recording for segment in segments.values()} - recordings.keys()):
        raise CrError(f"{source}: names recordings that wav.scp lacks: {name_some(missing)}")
    return segments


@dataclass(frozen=True, eq=False)
class DataDir:
    """Utterances, sorted by id. `recordings` holds wav.scp, as text; a Path there is a plain file whatever its name."""

    path: Path
    ids: list[str]
    recordings: Mapping[str, Path | str] = field(repr=False)
    segments: Mapping[str, Segment] | None = field(default=None, repr=False)

    @classmethod
    def load(cls, path: Path | str) -> "DataDir":
        path = Path(path)
        if not path.exists():
            raise CrError(f"{path}: no such file or folder")
        if not path.is_dir():
            return cls.of(path, {audio_id(path): path})
        if (path / "wav.scp").exists():
            segments = path / "segments"
            return cls.of(path, read_table(path / "wav.scp"), segments if segments.exists() else None)
        if (path / "feats.scp").exists():
            return cls(path, sorted(read_table(path / "feats.scp")), {})
        if not (files := find_audio(path)):
            raise CrError(f"{path}: holds neither a wav.scp nor audio files")
        return cls.of(path, files)

    @classmethod
    def of(cls, path: Path, recordings: Mapping[str, Path | str], segments: Path | None = None) -> "DataDir":
        """From recordings by id, and a `segments` file if the utterances are parts of them."""
        parts = parse_segments(read_table(segments), recordings, segments) if segments else None
        return cls(path, sorted(recordings if parts is None else parts), recordings, parts)

    @cached_property
    def _opener(self) -> Recordings:
        return Recordings(0 if self.segments is None else KEPT_PIPES)

    def segment(self, utterance: str) -> Segment:
        segment = Segment(utterance) if self.segments is None else self.segments.get(utterance)
        if segment is None or not self.recordings.get(segment.recording):
            raise CrError(f"{self.path}: has no audio for {utterance}")
        return segment

    def blocks(self, utterance: str) -> tuple[int, Iterator[np.ndarray]]:
        """The rate in Hz, and the samples in blocks of bounded size."""

        def read() -> Iterator[int | np.ndarray]:
            segment = self.segment(utterance)
            with self._opener.open(self.recordings[segment.recording]) as reader:
                yield reader.rate
                yield from segment.blocks(reader)

        stream = read()
        return cast(int, next(stream)), cast(Iterator[np.ndarray], stream)

    def audio(self, utterance: str, rate: int | None = None) -> tuple[np.ndarray, int]:
        """(samples,) and their rate in Hz, which is `rate` if that is given."""
        own, blocks = self.blocks(utterance)
        return resample(join_blocks(blocks), own, rate or own), rate or own

    def duration(self, utterance: str) -> float:
        """Seconds."""
        rate, blocks = self.blocks(utterance)
        return sum(map(len, blocks)) / rate

    def seconds(self) -> float:
        """Of all the audio that can be read; whoever uses the rest reports it."""
        total = 0.0
        for utterance in self.ids:
            with suppress(CrError):
                total += self.duration(utterance)
        return total

    def table(self, name: str) -> Table | None:
        """The entries that a per-utterance table has for these utterances, or None if there is no such file."""
        return _select(read_table(self.path / name), self.ids) if (self.path / name).is_file() else None

    @cached_property
    def text(self) -> Table | None:
        table = self.table("text")
        return None if table is None else {key: " ".join(words.split()) for key, words in table.items()}

    @cached_property
    def utt2spk(self) -> Table:
        """As in Kaldi, an utterance whose speaker is not given is a speaker of its own."""
        table = self.table("utt2spk") or {}
        if odd := [key for key, speaker in table.items() if len(speaker.split()) != 1]:
            raise CrError(f"{self.path / 'utt2spk'}: expected one speaker for {name_some(odd)}")
        return {key: table.get(key, key) for key in self.ids}

    def subset(self, ids: Iterable[str]) -> "DataDir":
        wanted = set(ids)
        if missing := sorted(wanted.difference(self.ids)):
            raise CrError(f"{self.path}: has no utterance {name_some(missing)}")
        return replace(self, ids=sorted(wanted))

    def split(self, job: int, nj: int) -> "DataDir":
        """Part `job`, from 1, of `nj` runs of nearly equal length. It may be empty."""
        if not 1 <= job <= nj:
            raise CrError(f"job {job} is not between 1 and {nj}")
        return replace(self, ids=self.ids[len(self.ids) * (job - 1) // nj : len(self.ids) * job // nj])

    def tables(self) -> dict[str, Table]:
        """Every table by file name, cut down to these utterances and their speakers and recordings."""
        tables = {name: read_table(self.path / name) for name, kind in data_files(self.path).items() if kind != "whole"}
        tables["utt2spk"] = self.utt2spk
        if self.recordings:
            tables["wav.scp"] = {key: _scp_entry(source) for key, source in self.recordings.items()}
        return select_tables(tables, self.ids)

    def notes(self) -> dict[str, bytes]:
        """The files that describe the whole directory, such as `synthetic`."""
        return {
            name: (self.path / name).read_bytes() for name, kind in data_files(self.path).items() if kind == "whole"
        }

    def refuse_overwriting(self, out: Path) -> None:
        """Raise if the file or folder `out` is, or holds, this directory or any of its audio."""
        inside = os.path.realpath(out) + os.sep
        for source in (self.path, *self.recordings.values()):
            if (os.path.realpath(source) + os.sep).startswith(inside):
                raise CrError(f"{out}: would overwrite the input {source}; name another")

    def save(self, path: Path | str) -> None:
        """Write a data directory that points to the same audio and features."""
        if Path(path).resolve() == self.path.resolve():
            raise CrError(f"{path}: is the input; name another folder")
        save_tables(Path(path), self.tables(), self.notes())


def _scp_entry(source: Path | str) -> str:
    if isinstance(source, str):
        return source
    entry = str(source.absolute())
    if is_pipe(entry.strip()) or split_offset(entry)[1] is not None or entry != entry.strip():
        raise CrError(f"{entry}: wav.scp would not read this name as a file; rename it")
    return entry


def speaker_tables(utt2spk: Mapping[str, str]) -> dict[str, Table]:
    """utt2spk and spk2utt."""
    spoken: dict[str, list[str]] = {}
    for key in sorted(utt2spk):
        spoken.setdefault(utt2spk[key], []).append(key)
    return {"utt2spk": dict(utt2spk), "spk2utt": {speaker: " ".join(keys) for speaker, keys in spoken.items()}}


def _select(table: Table, keys: Iterable[str]) -> Table:
    return {key: table[key] for key in keys if key in table}


def select_tables(tables: Mapping[str, Table], ids: list[str]) -> dict[str, Table]:
    """Cut tables, by file name, down to some utterances and to their speakers and recordings."""
    utt2spk = _select(tables["utt2spk"], ids)
    used = [tables["segments"][key].split()[0] for key in ids] if "segments" in tables else ids
    keys: dict[str | None, Iterable[str]] = {"utterance": ids, "speaker": utt2spk.values(), "recording": used}
    return {name: _select(table, keys[kind_of(name)]) for name, table in tables.items()} | speaker_tables(utt2spk)


def _write_tables(path: Path, tables: Mapping[str, Table], stale: Iterable[str]) -> None:
    """wav.scp goes first and comes back last, so that a directory with one is complete."""
    for name in ("wav.scp", *stale):
        (path / name).unlink(missing_ok=True)
    for name in sorted(tables, key=lambda name: name == "wav.scp"):
        write_table(path / name, tables[name])


def save_tables(path: Path, tables: Mapping[str, Table], notes: Mapping[str, bytes]) -> None:
    """Make these the only tables of a folder that is new or cr's own."""
    stale = [name for name in data_files(claim_dir(path)) if name not in notes and not name.endswith(".conf")]
    for name, content in notes.items():
        with atomic_file(path / name) as temporary:
            temporary.write_bytes(content)
    _write_tables(path, tables, stale)


def make_tables(
    wavs: Mapping[str, Path], utt2spk: Mapping[str, str], others: Mapping[str, Mapping[str, object] | None]
) -> dict[str, Table]:
    """The tables, by file name, of the utterances in `wavs`. Paths become absolute."""
    given = {name: table for name, table in others.items() if table is not None}
    tables = {name: {key: str(table[key]) for key in wavs if key in table} for name, table in given.items()}
    tables |= speaker_tables({key: utt2spk.get(key, key) for key in wavs})
    return tables | {"wav.scp": {key: _scp_entry(Path(wav)) for key, wav in wavs.items()}}


def write_data_dir(
    path: Path | str,
    wavs: Mapping[str, Path],
    utt2spk: Mapping[str, str] | None = None,
    text: Mapping[str, str] | None = None,
    tables: Mapping[str, Mapping[str, object]] | None = None,
) -> None:
    """Write the tables of the utterances in `wavs` into a folder that the caller has claimed."""
    written = make_tables(wavs, utt2spk or {}, {"text": text, **(tables or {})})
    _write_tables(Path(path), written, stale=("segments", "text"))


def wav_path(folder: Path | str, utterance: str) -> Path:
    """`<folder>/<id>.wav`. A slash or a leading dot is percent-encoded, to keep the file visible and inside."""
    name = re.sub(r"^\.|[/\0]|%(?=2[5EF]|00)", lambda match: f"%{ord(match[0]):02X}", utterance)
    return Path(folder) / f"{name}.wav"
