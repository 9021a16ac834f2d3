"""The GRID corpus (Cooke, Barker, Cunningham and Shao, 2006), whose file names spell their sentences."""

import logging
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from cr.corpora.sets import divide, read_splits, write_sets
from cr.errors import CrError
from cr.io.audio import index_audio, list_audio
from cr.io.datadir import Table, make_tables
from cr.io.failures import name_some

log = logging.getLogger(__name__)

PAPER_TALKER = 3
SYNTHETIC = "SYNTHETIC"  # a file at the top of a corpus that no person spoke
# For each of the six slots, its words by their character in a file name.
SLOTS = (
    {word[0]: word for word in ("bin", "lay", "place", "set")},
    {word[0]: word for word in ("blue", "green", "red", "white")},
    {word[0]: word for word in ("at", "by", "in", "with")},
    {letter: letter for letter in "abcdefghijklmnopqrstuvxyz"},
    dict(
        zip("z123456789", ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"), strict=True)
    ),
    {word[0]: word for word in ("again", "now", "please", "soon")},
)
NAME = re.compile(r"(?:s?([0-9]+)_)?(" + "".join(f"[{''.join(slot)}]" for slot in SLOTS) + ")", re.IGNORECASE)
FOLDER = re.compile(r"(?:s|id)([0-9]+)", re.IGNORECASE)

Talkers = dict[int, list[tuple[str, Path]]]


def sentence(code: str) -> str:
    """`bbaf2n` is "bin blue at f two now"."""
    return " ".join(slot[character] for slot, character in zip(SLOTS, code, strict=True))


def find_talkers(folder: Path, unnamed: int = 1) -> Talkers:
    """Each talker's files, with their ids `s<N>_<code>`.

    The talker is the file's prefix, or else the nearest folder named `s<N>` or `id<N>`, or else `unnamed`.
    """
    talkers: Talkers = {}
    others, own_name = [], folder.resolve().name
    for path in list_audio(folder):
        if not (name := NAME.fullmatch(path.stem)):
            others.append(path.name)
            continue
        parents = [*reversed(path.parts[len(folder.parts) : -1]), own_name]
        talker = int(name[1] or next((match[1] for match in map(FOLDER.fullmatch, parents) if match), unnamed))
        talkers.setdefault(talker, []).append((f"s{talker}_{name[2].lower()}", path))
    if others and talkers:
        log.warning("%s: %d files have no GRID name and are left out: %s", folder, len(others), name_some(others))
    return talkers


def choose_talker(present: Collection[int], wanted: int | None, source: Path) -> int:
    """The default is the only talker present, or else the paper's."""
    if not present:
        raise CrError(f"{source}: holds no GRID audio, such as s1/bbaf2n.wav")
    if wanted is None:
        wanted = next(iter(present)) if len(present) == 1 else PAPER_TALKER
    if wanted not in present:
        raise CrError(f"{source}: has no talker {wanted}; --speaker may be {', '.join(map(str, sorted(present)))}")
    return wanted


def grid_tables(wavs: Mapping[str, Path], others: Mapping[str, Table] | None = None) -> dict[str, Table]:
    """The tables of utterances whose ids begin `s<N>_<code>`."""
    fields = {key: key.split("_") for key in wavs}
    text = {key: sentence(fields[key][1]) for key in wavs}
    return make_tables(wavs, {key: fields[key][0] for key in wavs}, {"text": text, **(others or {})})


def prepare_grid(corpus: Path, out: Path, speaker: int | None = None) -> dict[str, int]:
    talkers = find_talkers(corpus, speaker or 1)
    talker = choose_talker(talkers, speaker, corpus)
    wavs = index_audio(talkers[talker])
    root = corpus.resolve().parent if FOLDER.fullmatch(corpus.resolve().name) else corpus
    given = {name: [key for key in keys if key.startswith(f"s{talker}_")] for name, keys in read_splits(root).items()}
    sets = {name: grid_tables({key: wavs[key] for key in keys}) for name, keys in divide(wavs, given, corpus).items()}
    notes = {"synthetic": (root / SYNTHETIC).read_bytes()} if (root / SYNTHETIC).exists() else {}
    return write_sets(out, sets, notes, [corpus])
