"""Real recordings as a test set: finding their clean speech and transcripts, and keeping that speech out of training.

The set NAME becomes the data directory `test_NAME`, which points to the recordings as they are. Its folder `clean` is a
data directory of the clean speech, under the recordings' own ids.
"""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cr.corpora.labelled import load_corpus, read_transcripts
from cr.corpora.sets import SETS
from cr.errors import CrError
from cr.io.audio import audio_id
from cr.io.datadir import DERIVED, DataDir, Table, fill_tables, replacing_data, save_tables, speaker_tables
from cr.io.entries import files_of, scp_entry
from cr.io.failures import name_some
from cr.io.kaldi_rules import tidy_transcript
from cr.io.ownership import DATA

log = logging.getLogger(__name__)

CLEAN = "clean"
HELD_OUT = "held_out"  # the data directory of what was taken out of train
NONE = "none"  # in place of a folder of clean speech
KEPT = ("wav.scp", "segments", "utt2spk", "spk2utt", "utt2snr")

Partners = dict[str, tuple[DataDir, str]]  # for each recording, where its clean version is and its id there


def origins_of(recorded: DataDir) -> Table:
    """The id of each recording's clean version, which is its own unless a table utt2clean gives another."""
    table = recorded.table("utt2clean") or {}
    return {key: table.get(key, key) for key in recorded.ids}


def _file_names(data: DataDir) -> Table:
    """For each utterance that is a whole file, that file's name without its suffix."""
    files = {} if data.segments else {key: files_of(data.recordings.get(key, "")) for key in data.ids}
    return {key: audio_id(paths[0]) for key, paths in files.items() if len(paths) == 1}


def _find(origins: Table, sources: Sequence[DataDir]) -> Partners:
    """An utterance goes by its id, in the first source that has it, or by its file's name if no other has that."""
    named = [(name, (source, key)) for source in sources for key, name in _file_names(source).items()]
    uses = Counter(name for name, _ in named)
    known = {name: found for name, found in named if uses[name] == 1}
    known |= {key: (source, key) for source in reversed(sources) for key in source.ids}
    return {key: known[name] for key, name in origins.items() if name in known}


def _same(*utterances: tuple[DataDir, str]) -> bool:
    """Whether they are the same part of the same file."""
    parts = [(data.segment(key), data) for data, key in utterances]
    files = {tuple(map(Path.resolve, files_of(data.recordings[part.recording]))) for part, data in parts}
    return len(files) == len({(part.start, part.end) for part, _ in parts}) == 1


def _copies(data: DataDir, originals: Iterable[tuple[DataDir, str]]) -> set[str]:
    """The utterances of `data` that have the very samples of one of the `originals`, unless those are silence."""

    def content(source: DataDir, key: str) -> bytes:
        return hashlib.sha256(samples.tobytes()).digest() if (samples := source.audio(key)[0]).any() else b""

    lengths, contents, found = set(), set(), set()
    for source, key in originals:
        with suppress(CrError):  # whoever uses the audio reports it
            lengths.add(round(source.stated_duration(key) * 1000))
            contents.add(content(source, key))
    contents.discard(b"")
    for key in data.ids if contents else ():
        with suppress(CrError):
            length = round(data.stated_duration(key) * 1000)
            if lengths & {length - 1, length, length + 1} and content(data, key) in contents:
                found.add(key)
    return found


def _beside(folder: Path) -> list[DataDir]:
    """The clean speech in `clean_testset_wav` beside VoiceBank's `noisy_testset_wav`, and in `clean` beside any."""
    names = [folder.name.replace("noisy", CLEAN)] * ("noisy" in folder.name) + [CLEAN]
    try:
        return [load_corpus(path) for path in map(folder.with_name, dict.fromkeys(names)) if path.is_dir()]
    except CrError as error:
        raise CrError(
            f"{error}; that was taken for the clean speech of {folder}, as no --test-clean is given"
        ) from error


def _reference_tables(partners: Partners, utt2spk: Table) -> dict[str, Table]:
    segments = {key: source.segment(origin) for key, (source, origin) in partners.items()}
    entries = {key: scp_entry(partners[key][0].recordings[part.recording]) for key, part in segments.items()}
    tables = speaker_tables({key: utt2spk[key] for key in partners}) | {"wav.scp": entries}
    if any(source.segments for source, _ in partners.values()):
        ends = {key: "" if part.channel is None else f" {part.channel}" for key, part in segments.items()}
        tables["segments"] = {key: f"{key} {part.start} {part.end}{ends[key]}" for key, part in segments.items()}
    return tables


@dataclass(frozen=True)
class RealSet:
    """`partners` and `text` have only the recordings for which those were found."""

    recorded: DataDir
    partners: Partners
    text: Table

    @classmethod
    def find(
        cls, folder: Path, corpus: Sequence[DataDir] = (), clean: Path | str | None = None, text: Path | None = None
    ) -> RealSet:
        """Unless `clean` and `text` say where those are, look beside the recordings and then in the `corpus`."""
        recorded = load_corpus(folder)
        if not (recorded.ids and recorded.recordings):
            raise CrError(f"{folder}: has no audio")
        origins, partners = origins_of(recorded), {}
        if not clean:
            near, own = _find(origins, _beside(folder)), _find(origins, corpus)
            # If the folder beside is the corpus, the corpus's entries are the better, for they have its transcripts.
            partners = own | {key: found for key, found in near.items() if key not in own or not _same(found, own[key])}
        elif clean != NONE and not (partners := _find(origins, [load_corpus(Path(clean))])):
            raise CrError(f"{clean}: has none of the ids of {folder}, such as {origins[recorded.ids[0]]}")

        tables: list[Mapping[str, str]]
        if text:
            tables = [read_transcripts(text)]
        else:
            official = re.sub("^noisy_(.*)_wav$", r"\1_txt", folder.name)
            places = [path for path in map(folder.with_name, (official, "text")) if path.exists() and path != folder]
            theirs = {key: (source.text or {}).get(origin, "") for key, (source, origin) in partners.items()}
            tables = [recorded.text or {}, *map(read_transcripts, places), theirs]
        said = {key: [table.get(key) or table.get(origins[key]) for table in tables] for key in recorded.ids}
        words = {key: next(filter(None, found)) for key, found in said.items() if any(found)}
        if text and not words:
            raise CrError(f"{text}: has none of the ids of {folder}, such as {recorded.ids[0]}")
        for key, (source, origin) in list(partners.items()):
            if source in corpus and _differ(words.get(key), (source.text or {}).get(origin)):
                del partners[key]
        return cls(recorded, partners, {key: tidy_transcript(line.lower()) for key, line in words.items()})

    def within(self, data: DataDir) -> set[str]:
        """The utterances of `data` that may be clean versions of these recordings, wherever the references come from.

        An utterance that only shares a name, and whose transcript is of another sentence, is not one. A copy of a
        reference is one, whatever its name.
        """
        said = {origin: self.text.get(key) for key, origin in origins_of(self.recorded).items()}
        names = [*_file_names(data).items(), *((key, key) for key in data.ids)]
        named = {key for key, name in names if name in said and not _differ(said[name], (data.text or {}).get(key))}
        return named | _copies(data, self.partners.values())

    def describe(self) -> str:
        count = len(self.recorded.ids)
        found = f"{len(self.partners)} have clean speech, and {len(self.text)} a transcript"
        return f"{count} real recording{'s' * (count != 1)}, of which {found}"

    def _text_of(self, ids: Iterable[str]) -> dict[str, Table]:
        """The table `text`, if any of these has words. As Kaldi needs, the others then have an empty line."""
        text = {key: self.text.get(key, "") for key in ids}
        return {"text": text} if any(text.values()) else {}

    def write(self, out: Path) -> None:
        tables = {name: table for name, table in self.recorded.tables().items() if name in KEPT}
        notes = {"real.conf": f"--folder={self.recorded.path}\n", "description": f"{self.describe()}.\n"}
        inputs = [*self.recorded.files(), *{source.path for source, _ in self.partners.values()}]
        with replacing_data(out, DATA, inputs) as new:
            encoded = {name: note.encode(errors="replace") for name, note in notes.items()}
            fill_tables(new.staging, tables | self._text_of(self.recorded.ids), encoded)
            if self.partners:
                references = _reference_tables(self.partners, self.recorded.utt2spk)
                (new.staging / CLEAN).mkdir()
                fill_tables(new.staging / CLEAN, references | self._text_of(self.partners), {})


def _differ(one: str | None, other: str | None) -> bool:
    """Whether two transcripts are plainly of different sentences, and not two spellings of one."""
    first, second = (set(re.findall(r"[^\W\d]+", (line or "").lower())) for line in (one, other))
    fewest = min(len(first), len(second))
    return fewest >= 3 and len(first & second) < fewest / 3


def load_prepared(data_root: Path, held_out: bool) -> list[DataDir]:
    """The corpus that stage 0 prepared, with or without what was then `held_out` of its training set."""
    names = [*SETS, *[HELD_OUT] * held_out]
    return [DataDir.load(data_root / name) for name in names if (data_root / name / "wav.scp").exists()]


def _keep_only(data: DataDir, ids: set[str], out: Path) -> None:
    tables = {name: table for name, table in data.subset(ids).tables().items() if name not in DERIVED}
    save_tables(out, tables, data.notes())


def hold_out(data_root: Path, sets: Sequence[RealSet]) -> None:
    """Move the sets' clean speech from a freshly prepared `train` to `held_out`.

    It also leaves the other training sets of stage 0, such as `train_sample`, with any damaged recordings of it. Those
    that later steps made have stamps, which now refuse them.
    """
    train = DataDir.load(data_root / "train")
    leaving = set().union(*(real.within(train) for real in sets))
    if not leaving:
        if (data_root / HELD_OUT).exists():
            with replacing_data(data_root / HELD_OUT, DATA):
                pass
        return
    others = [path.parent for path in data_root.glob("train_*/wav.scp") if not any(path.parent.glob(".wav.scp.*"))]
    staying = {}
    for data in (train, *map(DataDir.load, others)):
        staying[data] = {key for key, origin in origins_of(data).items() if origin not in leaving}
        if not staying[data]:
            raise CrError(
                f"{data.path}: every utterance is in a --test set, so none is left to train on; test on fewer"
            )
    _keep_only(train, leaving, data_root / HELD_OUT)
    for data, ids in staying.items():
        _keep_only(data, ids, data.path)
    log.info("%s: %d utterances are in a --test set, and were moved to %s", train.path, len(leaving), HELD_OUT)


def refuse_leak(data_root: Path, real: RealSet) -> None:
    """Raise if the training set holds clean speech of `real`."""
    if (data_root / "train/wav.scp").exists() and (shared := real.within(DataDir.load(data_root / "train"))):
        raise CrError(
            f"{real.recorded.path}: {data_root / 'train'} holds the clean speech of {name_some(sorted(shared), 3)}; "
            "run again from stage 0, which takes it out"
        )
