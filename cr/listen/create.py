"""Build a listening test from folders of audio. The result is one folder that needs none of them again."""

import logging
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cr.degrade.filters import band_limit
from cr.dsp.resample import resample
from cr.errors import CrError
from cr.evaluate.grammar import Grammar
from cr.io.atomic import MARKER, atomic_dir
from cr.io.audio import join_blocks, write_audio
from cr.io.datadir import DataDir
from cr.io.failures import name_some
from cr.io.text import read_table
from cr.listen.design import INTELLIGIBILITY, MUSHRA, Design, Sentence, stimulus_path
from cr.listen.stimuli import dither, match_levels
from cr.listen.store import Store
from cr.listen.transcripts import normalise

log = logging.getLogger(__name__)

CLEAN = "Clean"
ANCHOR = "Anchor"
MID_ANCHOR = "Anchor 7kHz"
ANCHOR_HZ = {ANCHOR: 3500, MID_ANCHOR: 7000}  # the two low-pass anchors of ITU-R BS.1534-3
DEFAULT_SENTENCES = 12
MAX_VERSIONS = 24
MAX_SECONDS = 60
MIN_RATE, MAX_RATE = 8000, 48000  # what every browser decodes
SKEW_SECONDS = 0.5


@dataclass(frozen=True)
class Request:
    """The arguments of `cr listen new`. `versions` holds (name, folder) pairs."""

    clean: Path
    versions: list[tuple[str, Path]]
    tasks: list[str]
    damaged: str | None = None
    anchor: str | None = None
    mid_anchor: bool = True
    text: Path | None = None
    grammar: Path | None = None
    ids: Path | None = None
    sentences: int | None = None
    hear_once: bool = False
    seed: int = 0


def create_test(folder: Path, request: Request) -> Design:
    if folder.is_dir() and any(folder.iterdir()):
        raise CrError(f"{folder}: is not empty, and a test is never overwritten; name another folder")
    names = _version_names(request)
    sources = [DataDir.load(path) for path in (request.clean, *(path for _, path in request.versions))]
    grammar = Grammar.load(request.grammar) if request.grammar else None
    sentences = _sentences(request, sources, grammar)
    slots = [[word.upper() if len(word) == 1 else word for word in slot] for slot in (grammar.slots if grammar else ())]
    mid = _mid_anchor(request, sources[0], sentences)
    names += [mid] if mid else []
    design = Design(request.tasks, names, request.damaged, sentences, slots, request.hear_once, request.seed, mid)
    rng = np.random.default_rng(request.seed)
    with atomic_dir(folder, "a listening test") as building:
        for index, sentence in enumerate(sentences):
            versions, rate = _read_versions(sentence.id, sources)
            versions += [band_limit(versions[0], rate, 0, ANCHOR_HZ[name]) for name in names[len(versions) :]]
            matched = match_levels(versions, rate)
            for version, samples in enumerate(matched):
                write_audio(stimulus_path(building, index, version), dither(samples, rng), rate)
            for label, version in design.references.items():
                write_audio(stimulus_path(building, index, label), dither(matched[version], rng), rate)
        design.save(building)
        Store(building).create()
        (building / MARKER).unlink()  # answers cannot be made again, so no command may replace this folder
    return design


def _version_names(request: Request) -> list[str]:
    given = [name for name, _ in request.versions]
    for role, name in (("damaged reference", request.damaged), ("anchor", request.anchor)):
        if name is not None and name not in given:
            raise CrError(f"the {role}, {name}, is not one of the versions: {', '.join(given)}")
    names = [CLEAN, *given] + ([ANCHOR] if MUSHRA in request.tasks and request.anchor is None else [])
    if len(names) > MAX_VERSIONS:
        raise CrError(f"{len(names)} versions are too many for a listener to compare; the limit is {MAX_VERSIONS}")
    for name, count in Counter(names).items():
        if count > 1:
            raise CrError(f"two versions are named {name}; give another name as NAME=FOLDER")
        if not name.isprintable() or not all(part.strip() for part in name.split("/")):
            raise CrError(f"{name!r} cannot name a version; write NAME=FOLDER or CONDITION/SYSTEM=FOLDER")
    return names


def _mid_anchor(request: Request, clean: DataDir, sentences: list[Sentence]) -> str | None:
    """The name of the 7 kHz anchor, if the test is to have one."""
    if MUSHRA not in request.tasks or not request.mid_anchor:
        return None
    if MID_ANCHOR in dict(request.versions):
        raise CrError(f"two versions are named {MID_ANCHOR}; give another name as NAME=FOLDER, or --no-mid-anchor")
    if all(_read(sentence.id, clean)[1] <= 2 * ANCHOR_HZ[MID_ANCHOR] for sentence in sentences):
        log.warning("%s: holds nothing above 7 kHz, so the test has no 7 kHz anchor", clean.path)
        return None
    return MID_ANCHOR


def _sentences(request: Request, sources: list[DataDir], grammar: Grammar | None) -> list[Sentence]:
    """The test's sentences, then one for practice if there is one to spare."""
    pool = sources[0].ids
    for source in sources[1:]:
        if not (pool := sorted(set(pool).intersection(source.ids))):
            raise CrError(f"{source.path}: has no utterance id in common with the folders named before it")
    texts: dict[str, str] = {}
    if INTELLIGIBILITY in request.tasks:
        texts = read_table(request.text) if request.text else sources[0].text or {}
        if not (pool := [key for key in pool if normalise(texts.get(key, ""))]):
            raise CrError(
                f"{request.text or request.clean}: has no transcripts of these utterances; "
                "give them with --text, or use --only mushra"
            )
    shuffled = random.Random(request.seed).sample(pool, len(pool))
    if request.ids:
        chosen = list(read_table(request.ids))
        for source in sources:
            source.subset(chosen)
        if not chosen:
            raise CrError(f"{request.ids}: lists no utterances")
        if missing := sorted(set(chosen).difference(pool)):
            raise CrError(f"{request.text or request.clean}: has no transcript of {name_some(missing)}")
    elif request.sentences and request.sentences > len(pool):
        raise CrError(f"{request.sentences} sentences were asked for, but only {len(pool)} are in every folder")
    else:
        chosen = sorted(shuffled[: request.sentences or DEFAULT_SENTENCES])
    taken = set(chosen)
    spare = [key for key in shuffled if key not in taken][:1]
    return [
        Sentence(key, *(_words(key, texts[key], grammar, request) if texts else ([], [])), practice=key in spare)
        for key in chosen + spare
    ]


def _words(key: str, text: str, grammar: Grammar | None, request: Request) -> tuple[list[str], list[int]]:
    """A transcript's words, and the positions of its keywords."""
    if grammar is None:
        return text.split(), []
    spelled = Grammar(tuple(tuple(map(_spell, slot)) for slot in grammar.slots), grammar.keywords)
    if not spelled.accepts(" ".join(map(_spell, text.split()))):
        raise CrError(f"{request.grammar}: does not allow the transcript of {key}, {text!r}")
    return text.split(), list(grammar.keywords)


def _spell(word: str) -> str:
    return "-".join(normalise(word))


def _read_versions(key: str, sources: list[DataDir]) -> tuple[list[np.ndarray], int]:
    """One utterance from each source, all at the highest of their rates, and that rate in Hz."""
    read = [_read(key, source) for source in sources]
    seconds = [len(samples) / rate for samples, rate in read]
    for source, length in zip(sources, seconds, strict=True):
        if abs(length - seconds[0]) > SKEW_SECONDS:
            log.warning("%s: %s lasts %.1f s, but the clean one lasts %.1f s", source.path, key, length, seconds[0])
    common = min(MAX_RATE, max(MIN_RATE, *(rate for _, rate in read)))
    return [resample(samples, rate, common) for samples, rate in read], common


def _read(key: str, source: DataDir) -> tuple[np.ndarray, int]:
    rate, blocks = source.blocks(key)
    kept = []
    for block in blocks:
        kept.append(block)
        if sum(map(len, kept)) > MAX_SECONDS * rate:
            raise CrError(f"{source.path}: {key} is longer than the limit of {MAX_SECONDS} s; cut it into sentences")
    samples = join_blocks(kept)
    if not samples.any():
        raise CrError(f"{source.path}: {key} is silent, so its loudness cannot be matched")
    return samples, rate
