"""Any folder of audio, any Kaldi data directory, or a corpus whose layout is known."""

import logging
from functools import partial
from pathlib import Path

from cr.corpora.labelled import load_corpus, read_transcripts
from cr.corpora.sets import divide, read_splits, write_sets
from cr.errors import CrError
from cr.io.datadir import Table, select_tables
from cr.io.datatools import merge_tables
from cr.io.failures import name_some
from cr.io.kaldi_rules import tidy_transcript

log = logging.getLogger(__name__)

SUBFOLDERS = {"train": "train", "dev": "devel", "valid": "devel", "devel": "devel", "test": "test"}


def _transcripts(path: Path, table: Table, ids: list[str]) -> Table:
    missing = [key for key in ids if key not in table]
    if len(missing) == len(ids):
        raise CrError(f"{path}: has none of the ids of the audio, such as {ids[0]}")
    if missing:
        log.warning("%s: %d utterances have no transcript: %s", path, len(missing), name_some(missing))
    return {key: tidy_transcript(words.lower()) for key, words in table.items()}


def prepare_folder(
    corpus: Path,
    out: Path,
    text: Path | None = None,
    speaker: str | None = None,
    microphone: int = 1,
    layout: str | None = None,
) -> dict[str, int]:
    """The corpus's own division counts, whether in `splits/` or in folders named train, devel and test.

    `layout` names the known corpus that it must be.
    """
    load = partial(load_corpus, speaker=speaker, microphone=microphone, expected=layout)
    if (corpus / "train").is_dir() and not (corpus / "wav.scp").exists():
        parts = [load(corpus / name) for name in SUBFOLDERS if (corpus / name).is_dir()]
        given: dict[str, list[str]] = {}
        for part in parts:
            given.setdefault(SUBFOLDERS[part.path.name], []).extend(part.ids)
    else:
        parts, given = [load(corpus)], read_splits(corpus)
    tables = merge_tables(parts)
    if not tables.get("wav.scp"):
        raise CrError(f"{corpus}: has no audio")
    ids = sorted(tables["utt2spk"])
    if text is None and (corpus / "text").is_file():
        text = corpus / "text"
    if text is not None or "text" in tables:
        tables["text"] = _transcripts(text or corpus, read_transcripts(text) if text else tables["text"], ids)
    sets = {name: select_tables(tables, keys) for name, keys in divide(ids, given, corpus).items()}
    inputs = [part.path for part in parts] + ([text] if text else [])
    return write_sets(out, sets, parts[0].notes(), inputs)
