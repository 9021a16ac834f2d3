"""Kaldi data directories. A folder of audio, or one audio file, is read as one too."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np

from cr.dsp.resample import resample
from cr.errors import CrError
from cr.io.atomic import Replacement, replacing
from cr.io.audio import audio_id, find_audio, join_blocks
from cr.io.entries import files_of, scp_entry, source_of
from cr.io.failures import name_some
from cr.io.ownership import DATA, refuse_inputs
from cr.io.recordings import Recordings, Segment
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
AUDIO = "wav"  # the folder of a data directory in which cr puts the audio that it makes
# These go with restored audio.
PATH_ARCHIVES = tuple(f"{name}.{suffix}" for name in ("pitch", "confidence", "share") for suffix in ("ark", "scp"))
# Tables that other programs compute from the audio, and that new audio makes wrong.
DERIVED = ("feats.scp", "cmvn.scp", "vad.scp", "utt2dur", "utt2num_frames", "reco2dur")
# Files that cr writes only at times. One of unknown origin may be left from an earlier run, and would mislead.
OCCASIONAL = (
    *("segments", "synthetic", "utt2clean", "utt2snr", "utt2start", "utt2talker", "utt2confidence"),
    *("hyp.txt", "hyp.ctm", *PATH_ARCHIVES),
)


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
    channel: int | None = None  # the one to read of every recording, counted from 0

    @classmethod
    def load(cls, path: Path | str) -> DataDir:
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
    def of(cls, path: Path, recordings: Mapping[str, Path | str], segments: Path | None = None) -> DataDir:
        """From recordings by id, and a `segments` file if the utterances are parts of them."""
        recordings = {key: source_of(entry) for key, entry in recordings.items()}
        parts = parse_segments(read_table(segments), recordings, segments) if segments else None
        return cls(path, sorted(recordings if parts is None else parts), recordings, parts)

    @cached_property
    def _opener(self) -> Recordings:
        return Recordings(0 if self.segments is None else KEPT_PIPES)

    def segment(self, utterance: str) -> Segment:
        segment = Segment(utterance) if self.segments is None else self.segments.get(utterance)
        if segment is None or not self.recordings.get(segment.recording):
            raise CrError(f"{self.path}: has no audio for {utterance}")
        if self.channel is None:
            return segment
        if segment.channel not in (None, self.channel):
            raise CrError(f"{self.path / 'segments'}: {utterance} is on channel {segment.channel}, not {self.channel}")
        return replace(segment, channel=self.channel)

    def blocks(self, utterance: str) -> tuple[int, Iterator[np.ndarray]]:
        """The rate in Hz, and the samples in blocks of bounded size."""
        rate, _, blocks = self.stream(utterance)
        return rate, blocks

    def stream(self, utterance: str, apart: bool = False) -> tuple[int, str, Iterator[np.ndarray]]:
        """As `blocks`, with the depth of the samples in between, in the form that `AudioWriter` takes.

        With `apart`, the blocks of several channels are (samples, channels): each channel's share of the mean.
        """

        def read() -> Iterator[tuple[int, str] | np.ndarray]:
            segment = self.segment(utterance)
            with self._opener.open(self.recordings[segment.recording]) as reader:
                reader.apart = apart
                yield reader.rate, reader.depth
                yield from segment.blocks(reader)

        stream = read()
        return *cast(tuple[int, str], next(stream)), cast(Iterator[np.ndarray], stream)

    def audio(self, utterance: str, rate: int | None = None) -> tuple[np.ndarray, int]:
        """(samples,) and their rate in Hz, which is `rate` if that is given."""
        own, blocks = self.blocks(utterance)
        return resample(join_blocks(blocks), own, rate or own), rate or own

    def channels(self, utterance: str, rate: int) -> np.ndarray:
        """(samples, channels) at `rate` Hz, whose mean is what `audio` gives. One channel gives (samples,)."""
        own, _, blocks = self.stream(utterance, apart=True)
        samples = np.concatenate([*blocks] or [np.zeros(0, np.float32)])
        return resample(samples * samples.shape[1] if samples.ndim == 2 else samples, own, rate)

    def duration(self, utterance: str) -> float:
        """Seconds."""
        rate, blocks = self.blocks(utterance)
        return sum(map(len, blocks)) / rate

    def stated_duration(self, utterance: str) -> float:
        """From `segments` or the file's header where those tell, since decoding a large corpus takes minutes."""
        segment = self.segment(utterance)
        if segment.end > 0:
            return segment.end - segment.start
        with self._opener.open(self.recordings[segment.recording]) as reader:
            if os.path.isfile(reader.name) and reader.sound.frames < 1 << 62:  # pipes and FLAC may not know
                return reader.sound.frames / reader.rate - segment.start
            return sum(map(len, segment.blocks(reader))) / reader.rate

    def seconds(self) -> float:
        """Of all the audio that can be opened; whoever uses the rest reports it."""
        total = 0.0
        for utterance in self.ids:
            with suppress(CrError):
                total += self.stated_duration(utterance)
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

    def subset(self, ids: Iterable[str]) -> DataDir:
        wanted = set(ids)
        if missing := sorted(wanted.difference(self.ids)):
            raise CrError(f"{self.path}: has no utterance {name_some(missing)}")
        return replace(self, ids=sorted(wanted))

    def split(self, job: int, nj: int) -> DataDir:
        """Part `job`, from 1, of `nj` runs of nearly equal length. It may be empty."""
        if not 1 <= job <= nj:
            raise CrError(f"job {job} is not between 1 and {nj}")
        return replace(self, ids=self.ids[len(self.ids) * (job - 1) // nj : len(self.ids) * job // nj])

    def tables(self) -> dict[str, Table]:
        """Every table by file name, cut down to these utterances and their speakers and recordings."""
        tables = {name: read_table(self.path / name) for name, kind in data_files(self.path).items() if kind != "whole"}
        tables["utt2spk"] = self.utt2spk
        if self.recordings:
            tables["wav.scp"] = {key: scp_entry(source) for key, source in self.recordings.items()}
        return select_tables(tables, self.ids)

    def notes(self) -> dict[str, bytes]:
        """The files that describe the whole directory, such as `synthetic`."""
        return {
            name: (self.path / name).read_bytes() for name, kind in data_files(self.path).items() if kind == "whole"
        }

    def files(self) -> Iterator[Path]:
        """This directory and the files that its audio comes from."""
        yield self.path
        for source in self.recordings.values():
            yield from files_of(source)

    def refuse_overwriting(self, out: Path) -> None:
        """Raise if the file or folder `out` is, or holds, this directory or any of its audio."""
        refuse_inputs(out, self.files())

    def save(self, path: Path | str) -> None:
        """Write a data directory that points to the same audio and features."""
        if Path(path).resolve() == self.path.resolve():
            raise CrError(f"{path}: is the input; name another folder")
        save_tables(Path(path), self.tables(), self.notes())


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


@contextmanager
def replacing_data(path: Path, kind: str, inputs: Iterable[Path | None] = ()) -> Iterator[Replacement]:
    """As `replacing`, for a data directory. Archives of other steps stay, and outdated tables are set aside."""

    def is_archive(name: str) -> bool:
        stem, suffix = os.path.splitext(name)
        return suffix in (".ark", ".scp") and name not in (*PATH_ARCHIVES, *DERIVED) and (path / f"{stem}.ark").exists()

    if (path / "part.json").exists():
        raise CrError(f"{path}: holds a part of a model; name another folder")
    with replacing(path, kind, inputs=inputs, keep=lambda name: name != "wav.scp" and is_archive(name)) as new:
        unknown = {name for name, digests in new.record.files.items() if not digests}
        listed = read_table(path / "wav.scp") if "wav.scp" in unknown and (path / "wav.scp").exists() else {}
        new.outdated = [*DERIVED, *sorted(unknown.intersection([*OCCASIONAL, *map(audio_name, listed)]))]
        yield new


def fill_tables(folder: Path, tables: Mapping[str, Table], notes: Mapping[str, bytes]) -> None:
    """Write tables and notes, by file name, into a new folder."""
    for name, content in notes.items():
        (folder / name).write_bytes(content)
    _write_tables(folder, tables, stale=())


def save_tables(path: Path, tables: Mapping[str, Table], notes: Mapping[str, bytes]) -> None:
    """Replace the tables that cr wrote to a folder before. Audio there stays, for they may name it."""
    with replacing_data(path, DATA) as new:
        keep = new.keep
        new.keep = lambda name: name.startswith(f"{AUDIO}/") or keep(name)
        fill_tables(new.staging, tables, notes)


def make_tables(
    wavs: Mapping[str, Path], utt2spk: Mapping[str, str], others: Mapping[str, Mapping[str, object] | None]
) -> dict[str, Table]:
    """The tables, by file name, of the utterances in `wavs`. Paths become absolute."""
    given = {name: table for name, table in others.items() if table is not None}
    tables = {name: {key: str(table[key]) for key in wavs if key in table} for name, table in given.items()}
    tables |= speaker_tables({key: utt2spk.get(key, key) for key in wavs})
    return tables | {"wav.scp": {key: scp_entry(Path(wav)) for key, wav in wavs.items()}}


def write_data_dir(
    path: Path | str,
    wavs: Mapping[str, Path],
    utt2spk: Mapping[str, str] | None = None,
    text: Mapping[str, str] | None = None,
    tables: Mapping[str, Mapping[str, object]] | None = None,
) -> None:
    """Write the tables of the utterances in `wavs` into a folder that `atomic_dir` or the like has yielded."""
    written = make_tables(wavs, utt2spk or {}, {"text": text, **(tables or {})})
    _write_tables(Path(path), written, stale=("segments", "text"))


def wav_path(folder: Path | str, utterance: str) -> Path:
    """`<folder>/<id>.wav`. A slash or a leading dot is percent-encoded, to keep the file visible and inside."""
    name = re.sub(r"^\.|[/\0]|%(?=2[5EF]|00)", lambda match: f"%{ord(match[0]):02X}", utterance)
    return Path(folder) / f"{name}.wav"


def audio_name(utterance: str) -> str:
    """The path, within a data directory, of audio that cr makes."""
    return wav_path(AUDIO, utterance).as_posix()
