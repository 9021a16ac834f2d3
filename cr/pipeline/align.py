"""Train the built-in recogniser on a transcribed corpus, and label each frame with its pdf."""

import logging
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from cr.asr import train
from cr.asr.compile import compile_graph
from cr.asr.formats.arpa import HEADER, parse_arpa
from cr.asr.formats.lexicon import choose_lexicon
from cr.asr.grammar import Grammar, estimate_grammar, ngram_grammar, shrink_ngrams, slot_grammar
from cr.asr.inventory import monophone_inventory, pronounce
from cr.asr.recogniser import MFCC, Recogniser, builtin_frontend
from cr.dsp.features import features_of
from cr.dsp.framing import Framing
from cr.dsp.resample import resample
from cr.errors import CrError
from cr.evaluate.grammar import Grammar as SlotGrammar
from cr.io.archive import ArchiveWriter
from cr.io.atomic import claim_dir
from cr.io.ctm import TimedWord, read_ctm, read_grid_alignment, timed_words, write_ctm
from cr.io.datadir import DataDir
from cr.io.failures import Failures, name_some
from cr.io.progress import progress
from cr.io.recogniser import GRAPH_FILE, RECOGNISER_FILE, save_graph, save_recogniser
from cr.io.text import read_lines

log = logging.getLogger(__name__)

UNLABELLED = -1
MAX_LM_WORDS = 5000
CTM_FILE = "ctm"
DEFAULT_FRAMING = Framing()


def _middle(word: TimedWord) -> float:
    return (word.start + word.end) / 2


def _given_times(data: DataDir, ctm: Path | str) -> dict[str, list[TimedWord]]:
    """Word times by utterance, from a CTM whose ids are utterances or, with `segments`, recordings."""
    words = read_ctm(ctm)
    times = {key: words[key] for key in data.ids if key in words}
    by_middle = {recording: sorted(timed, key=_middle) for recording, timed in words.items()}
    for key, segment in (data.segments or {}).items():
        start, end = segment.start, np.inf if segment.end < 0 else segment.end
        timed = by_middle.get(segment.recording, [])
        inside = timed[bisect_left(timed, start, key=_middle) : bisect_left(timed, end, key=_middle)]
        inside.sort(key=lambda word: word.start)
        if inside and key not in times and key in data.utt2spk:
            times[key] = [TimedWord(w.word, max(w.start - start, 0), w.end - start) for w in inside]
    if not times:
        raise CrError(f"{ctm}: has no words for any utterance of {data.path}")
    return times


def _read_grammar(path: Path | str, spoken: Counter[str]) -> Grammar:
    lines = read_lines(path)
    if any(line == HEADER for _, line in lines):
        grammar = ngram_grammar(shrink_ngrams(parse_arpa(lines, path), spoken, MAX_LM_WORDS))
    else:
        grammar = slot_grammar(SlotGrammar.load(Path(path)).slots)
    if grammar.words.isdisjoint(spoken):
        raise CrError(
            f"{path}: has no word of the transcripts; it must be an ARPA model or a slot grammar, in their case"
        )
    return grammar


def _read_audio(data: DataDir, framing: Framing) -> tuple[dict[str, np.ndarray], dict[str, int]]:
    """The MFCCs of each utterance that has any, and every utterance's number of frames in `framing`."""
    mfccs, counts = {}, {}
    with Failures() as failures:
        for key in data.ids:
            with failures.guard(key):
                samples, rate = data.audio(key, framing.rate)
                counts[key] = framing.count(len(samples))
                if len(features := features_of(resample(samples, rate, MFCC.sample_frequency), MFCC)):
                    mfccs[key] = features
    return mfccs, counts


@threadpool_limits.wrap(limits=1)  # the matrices are too small to share out
def align(
    data: DataDir,
    out_dir: Path | str,
    framing: Framing = DEFAULT_FRAMING,
    lexicon: Path | str | None = None,
    lm: Path | str | None = None,
    ctm: Path | str | None = None,
    per_speaker: bool = True,
    seed: int = 0,
) -> dict[str, list[TimedWord]]:
    """Write ali.{ark,scp}, ctm, the decoding graph and the recogniser into `out_dir`, and return the word times."""
    times = _given_times(data, ctm) if ctm else {}
    sentences = {key: text.split() for key, text in (data.text or {}).items() if text}
    sentences |= {key: [timed.word for timed in words] for key, words in times.items()}
    if not sentences:
        raise CrError(f"{data.path}: has no transcripts to align; add a `text` file or give a CTM")
    spoken = Counter(word for words in sentences.values() for word in words)
    grammar = _read_grammar(lm, spoken) if lm else estimate_grammar(sentences.values())
    monophones = monophone_inventory(pronounce(grammar.words | set(spoken), spoken, choose_lexicon(lexicon, spoken)))
    out_dir = claim_dir(out_dir)

    mfccs, counts = _read_audio(data, framing)
    frontend, utterances = builtin_frontend(per_speaker), {}
    for key, others in zip(mfccs, frontend.others([*mfccs.values()], [data.utt2spk[k] for k in mfccs]), strict=True):
        if key in sentences:
            spans = np.array([timed[1:] for timed in times[key]]) if key in times else None
            features = frontend.apply(mfccs[key], others)[0].astype(np.float32)
            utterances[key] = train.Utterance(features, MFCC.framing, sentences[key], spans)
    try:
        gmm, inventory = train.train([*utterances.values()], monophones, seed, partial(progress, label="aligning"))
    except CrError as error:
        raise CrError(f"{data.path}: {error}") from error

    paths = {key: train.Aligner(u, inventory).align(gmm, framing, counts[key]) for key, u in utterances.items()}
    with ArchiveWriter.to_files(out_dir / "ali.ark", out_dir / "ali.scp") as writer:
        for key in data.ids:
            writer.write(key, path.pdfs if (path := paths.get(key)) else np.full(counts[key], UNLABELLED))
    words = {key: timed_words(path.words, framing) for key, path in paths.items() if path} | times
    write_ctm(out_dir / CTM_FILE, words)
    save_graph(out_dir / GRAPH_FILE, compile_graph(grammar, inventory, open_ended=True))
    recogniser = Recogniser(gmm, compile_graph(grammar, inventory, repeat=True), per_speaker)
    save_recogniser(out_dir / RECOGNISER_FILE, recogniser)
    if untranscribed := [key for key in data.ids if key not in sentences]:
        log.warning("left unlabelled, for want of a transcript: %s", name_some(untranscribed))
    if unaligned := [key for key in sorted(sentences) if not paths.get(key)]:
        log.warning("left unlabelled, as too short for their transcripts or too long: %s", name_some(unaligned))
    log.info("aligned %d utterances with %d pdfs", len(sentences) - len(unaligned), gmm.num_pdfs)
    return words


def read_reference_times(path: Path) -> dict[str, list[TimedWord]]:
    """Word times from a CTM file, or from a tree of GRID's `s<N>/<code>.align` files."""
    if not path.is_dir():
        return read_ctm(path)
    return {f"{file.parent.name}_{file.stem}": read_grid_alignment(file) for file in path.absolute().rglob("*.align")}


def boundary_errors(words: Mapping[str, list[TimedWord]], reference: Mapping[str, list[TimedWord]]) -> np.ndarray:
    """(words, 2) how many seconds each start and end is late, where the reference has as many words."""
    keys = [key for key in words if len(words[key]) == len(reference.get(key, []))]
    pairs = (pair for key in keys for pair in zip(words[key], reference[key], strict=True))
    return np.array([(ours.start - theirs.start, ours.end - theirs.end) for ours, theirs in pairs])
