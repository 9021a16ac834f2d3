"""Corpora of many talkers, divided so that no talker is in two sets."""

from collections.abc import Sequence
from pathlib import Path

from cr.corpora.labelled import Labelled, load_known
from cr.corpora.sets import shuffled, write_sets
from cr.errors import CrError
from cr.io.audio import audio_id, index_audio, list_audio
from cr.io.datadir import DataDir, select_tables
from cr.io.datatools import merge_tables
from cr.io.kaldi_rules import tidy_transcript
from cr.io.text import read_table

SAMPLE = "train_sample"


def _by_folder(corpus: Path) -> Labelled:
    """Each first-level folder is a talker. An id is the file's path, as talkers may use the same names for files."""
    files, talkers = [], {}
    for path in list_audio(corpus):
        if not (folders := path.relative_to(corpus).parts[:-1]):
            raise CrError(f"{path}: is in no talker's folder; give each talker one, or add a table utt2spk")
        talker, *inner = (audio_id(Path(f"{name}.wav")) for name in folders)
        key = f"{talker}-" + "_".join([*inner, audio_id(path).removeprefix(f"{talker}-")])
        files.append((key, path))
        talkers[key] = talker
    if not files:
        raise CrError(f"{corpus}: holds neither a wav.scp nor audio files")
    known = {"utt2spk": talkers}
    if (corpus / "text").is_file():
        text = read_table(corpus / "text")
        known["text"] = {key: text[name] for key, path in files for name in (audio_id(path), key) if name in text}
    return Labelled(corpus, sorted(talkers), index_audio(files), known=known)


def _load(corpus: Path) -> DataDir:
    if (corpus / "utt2spk").is_file():
        return DataDir.load(corpus)
    if (corpus / "wav.scp").exists():
        raise CrError(f"{corpus}: has no utt2spk to say who speaks")
    return load_known(corpus, prefixed=True) or _by_folder(corpus)


def prepare_talkers(corpora: Sequence[Path], out: Path, held_out: int, sample: tuple[int, int]) -> dict[str, int]:
    """Devel and test get `held_out` talkers each. A name that two corpora share is one talker.

    `sample` gives the number of talkers of a small part of train, and the most utterances of each.
    """
    parts = [_load(corpus) for corpus in corpora]
    tables = merge_tables(parts)
    if not tables.get("wav.scp"):
        raise CrError(f"{', '.join(map(str, corpora))}: not all have audio")
    if "text" in tables:
        tables["text"] = {key: tidy_transcript(words.lower()) for key, words in tables["text"].items()}
    spoken = {talker: tables["spk2utt"][talker].split() for talker in shuffled(tables["spk2utt"])}
    if len(talkers := list(spoken)) <= 2 * held_out:
        raise CrError(
            f"{', '.join(map(str, corpora))}: {len(talkers)} talkers leave none to train on "
            f"after {held_out} for devel and {held_out} for test"
        )
    groups = {"train": talkers[2 * held_out :], "devel": talkers[held_out : 2 * held_out], "test": talkers[:held_out]}
    ids = {name: [key for talker in group for key in spoken[talker]] for name, group in groups.items()}
    count, each = sample
    fullest = sorted(groups["train"], key=lambda talker: -min(len(spoken[talker]), each))[:count]
    ids[SAMPLE] = [key for talker in fullest for key in shuffled(spoken[talker])[:each]]
    sets = {name: select_tables(tables, sorted(keys)) for name, keys in ids.items()}
    return write_sets(out, sets, parts[0].notes(), corpora)
