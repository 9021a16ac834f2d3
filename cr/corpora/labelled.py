"""Folders of audio whose own layout tells who speaks and what is said, as LibriSpeech's does."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cr.corpora.layouts import LAYOUTS, Layout, Take, read_sentence
from cr.errors import CrError
from cr.io.audio import index_audio, list_audio
from cr.io.datadir import DataDir, Table
from cr.io.failures import name_some
from cr.io.text import read_table

log = logging.getLogger(__name__)

KALDI_TABLES = ("wav.scp", "feats.scp", "utt2spk", "text")  # a folder that has one says more than any layout


@dataclass(frozen=True, eq=False)
class Labelled(DataDir):
    """A folder of audio with tables that are `known`, by file name, though it holds no such files."""

    known: Mapping[str, Table] = field(default_factory=dict, repr=False)

    def table(self, name: str) -> Table | None:
        if name not in self.known:
            return super().table(name)
        return {key: self.known[name][key] for key in self.ids if key in self.known[name]}

    def tables(self) -> dict[str, Table]:
        return super().tables() | {name: self.table(name) or {} for name in self.known}


def read_transcripts(path: Path) -> Table:
    """A table of an id and its words on each line, or a folder with a file `<id>.txt` for each utterance."""
    if not path.is_dir():
        return read_table(path)
    return {key: words for file in sorted(path.rglob("[!.]*.txt")) for key, words in read_sentence(file).items()}


def _recognise(folder: Path) -> tuple[Layout, dict[Path, Take]] | None:
    """The layout of a folder that is any level of a known corpus's tree, and what it says of each file."""
    if not folder.is_dir() or any((folder / name).exists() for name in KALDI_TABLES):
        return None
    root, files = folder.resolve(), list_audio(folder)
    for name, layout in LAYOUTS.items():
        takes = {path: take for path in files if (take := layout.take(root / path.relative_to(folder)))}
        if not takes or (name == "librispeech" and not any(take.script.is_file() for take in takes.values())):
            continue
        # ARCTIC's `orig` holds each sentence again, with a laryngograph in its second channel.
        if stray := [path for path in files if path not in takes and path.parent.name != "orig"]:
            raise CrError(f"{stray[0]}: lies among {layout.title}'s files, but is not named like {layout.example}")
        return layout, takes
    return None


def _choose(speaker: str, talkers: set[str], source: Path) -> None:
    if speaker not in talkers:
        raise CrError(f"{source}: has no talker {speaker}; --speaker may be {name_some(sorted(talkers), 120)}")


def load_known(
    folder: Path, speaker: str | None = None, microphone: int = 1, prefixed: bool = False, expected: str | None = None
) -> Labelled | None:
    """A corpus of one of the `LAYOUTS`, or only its `speaker`. None for any other folder, unless one is `expected`.

    An utterance that lacks the wanted `microphone` is taken from the other. Where talkers use the same names for their
    files, ids begin with the talker if there are several, or if they are to be `prefixed`.
    """
    found = _recognise(folder)
    if expected and (not found or found[0] is not LAYOUTS[expected]):
        raise CrError(f"{folder}: is not {LAYOUTS[expected].title} as it unpacks, with {LAYOUTS[expected].example}")
    if not found:
        return None
    layout, takes = found
    if speaker:
        _choose(speaker, {take.talker for take in takes.values()}, folder)
        takes = {path: take for path, take in takes.items() if take.talker == speaker}
    heard = {(take.talker, take.name) for take in takes.values() if take.microphone == microphone}
    takes = {p: t for p, t in takes.items() if t.microphone == microphone or (t.talker, t.name) not in heard}
    prefixed = layout.shared_names and (prefixed or len({take.talker for take in takes.values()}) > 1)
    files = index_audio((f"{take.talker}_" * prefixed + take.name, path) for path, take in takes.items())
    by_id = {key: takes[path] for key, path in files.items()}
    scripts = {path: layout.read(path) for path in sorted({take.script for take in by_id.values()}) if path.is_file()}
    known = {"utt2spk": {key: take.talker for key, take in by_id.items()}}
    if text := {key: words for key, take in by_id.items() if (words := scripts.get(take.script, {}).get(take.name))}:
        known["text"] = text
    else:
        log.warning("%s: has no transcripts; they were sought in %s", folder, next(iter(by_id.values())).script)
    return Labelled(folder, list(files), files, known=known)


def load_corpus(folder: Path, speaker: str | None = None, microphone: int = 1, expected: str | None = None) -> DataDir:
    """As `DataDir.load`. Of a known corpus, it also reads the talkers and the transcripts."""
    if known := load_known(folder, speaker, microphone, expected=expected):
        return known
    data = DataDir.load(folder)
    if not speaker:
        return data
    if not data.table("utt2spk"):
        raise CrError(f"{folder}: has no utt2spk to say who speaks, which --speaker needs")
    _choose(speaker, set(data.utt2spk.values()), folder)
    return data.subset(key for key, talker in data.utt2spk.items() if talker == speaker)
