"""Forced alignment, and Viterbi training of a GMM-HMM from a flat start."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cr.asr.compile import compile_graph
from cr.asr.gmm import Gmm
from cr.asr.grammar import slot_grammar
from cr.asr.graph import Decoding
from cr.asr.inventory import SILENCE_PDF, Chain, Inventory, word_inventory
from cr.dsp.framing import Framing, convert_framing
from cr.errors import CrError

ACOUSTIC_SCALE = 0.1
STRAY_PENALTY = 20.0  # for each frame by which a word leaves the times given for it
WARM_UP_FRAMES = 30_000
MAX_ALIGNMENT_CELLS = 1 << 28
# The Gaussians a pdf may have in each round: monophones on the shortest utterances, then on all, then word pdfs.
WARM_UP_SIZES, MONOPHONE_SIZES, WORD_SIZES = (1, 1, 1, 1, 1, 1, 2, 2), (2, 4), (4, 6, 8)


@dataclass(frozen=True)
class Utterance:
    features: np.ndarray  # (frames, dimensions)
    framing: Framing
    words: Sequence[str]
    times: np.ndarray | None = None  # (words, 2) each word's start and end in seconds, if known

    def word_at(self, framing: Framing, count: int) -> np.ndarray:
        """(count,) by the known times, the word that each frame lies in, counting from 1, or 0 for none."""
        numbers = np.zeros(count, int)
        if self.times is not None:
            spans = np.searchsorted(framing.centres(count) / framing.rate, self.times)
            for number, (first, end) in enumerate(spans, 1):
                numbers[first:end] = number
        return numbers


class Aligner:
    """Aligns one utterance with its transcript."""

    def __init__(self, utterance: Utterance, inventory: Inventory) -> None:
        self.utterance = utterance
        self.graph = compile_graph(slot_grammar([[word] for word in utterance.words]), inventory)
        self.pdfs, self.columns = np.unique(self.graph.pdfs, return_inverse=True)

    def align(self, gmm: Gmm, framing: Framing | None = None, count: int = 0) -> Decoding | None:
        """The best path, or None if there is none; on `count` frames of another framing, if one is given."""
        graph, utterance = self.graph, self.utterance
        loglikes = ACOUSTIC_SCALE * gmm.loglikes(utterance.features, self.pdfs)
        if framing:
            loglikes = convert_framing(loglikes, utterance.framing, framing, count)
        if not 0 < len(loglikes) * len(graph.pdfs) <= MAX_ALIGNMENT_CELLS:
            return None
        scores = (loglikes - loglikes.max(1, keepdims=True)).take(self.columns, 1)
        if utterance.times is not None:
            numbers = np.where([bool(word) for word in graph.labels], graph.targets, 0)
            numbers = np.repeat(numbers, np.diff(graph.slots, append=len(graph.pdfs)))
            stray = utterance.word_at(framing or utterance.framing, len(scores))[:, None] != numbers
            scores -= np.float32(STRAY_PENALTY) * stray
        states, visits, score = graph.search(scores, np.inf)
        if not visits:
            return None
        words = [(graph.labels[chain], first, length) for chain, first, length in visits if graph.labels[chain]]
        return Decoding(graph.pdfs[states].astype(np.int32), words, score)


def _even_alignment(utterance: Utterance, inventory: Inventory) -> np.ndarray:
    """(frames,) pdfs: the transcript's states spread evenly over the loud frames, or over each word's known times."""
    chains = [inventory.words[word][0] for word in utterance.words]
    level = utterance.features[:, 0]
    if utterance.times is None:
        quiet, loud = np.percentile(level, [5, 95])
        parts = [(np.flatnonzero(level >= 0.75 * quiet + 0.25 * loud), sum(chains, ()))]
    else:
        numbers = utterance.word_at(utterance.framing, len(level))
        parts = [(np.flatnonzero(numbers == number), chain) for number, chain in enumerate(chains, 1)]
    pdfs = np.full(len(level), SILENCE_PDF)
    for frames, chain in parts:
        pdfs[frames] = np.array(chain)[np.linspace(0, len(chain), len(frames), endpoint=False).astype(int)]
    return pdfs


def _rounds(
    gmm: Gmm, aligners: list[Aligner], sizes: Iterable[int], rng: np.random.Generator
) -> tuple[Gmm, list[Decoding]]:
    for size in sizes:
        aligned = [(aligner.utterance, path) for aligner in aligners if (path := aligner.align(gmm))]
        if not aligned:
            break
        features = np.concatenate([utterance.features for utterance, _ in aligned])
        gmm = gmm.reestimate(features, np.concatenate([path.pdfs for _, path in aligned]), size, rng)
    return gmm, [path for _, path in aligned]


def _pronunciation(pdfs: np.ndarray) -> Chain:
    return tuple(pdfs[np.diff(pdfs, prepend=-1) != 0].tolist())


def train(
    utterances: Sequence[Utterance],
    monophones: Inventory,
    seed: int = 0,
    progress: Callable[[Sequence[int]], Iterable[int]] = iter,
) -> tuple[Gmm, Inventory]:
    """Train monophones, then give frequent words pdfs of their own. `progress` wraps each series of rounds."""
    if not utterances:
        raise CrError("no transcribed utterance is as long as one frame")
    rng = np.random.default_rng(seed)
    utterances = sorted(utterances, key=lambda utterance: len(utterance.features))
    short = utterances[: 1 + int(np.searchsorted(np.cumsum([len(u.features) for u in utterances]), WARM_UP_FRAMES))]
    features = np.concatenate([utterance.features for utterance in short])
    gmm = Gmm.flat(features, len(monophones.phones), max(WORD_SIZES))
    gmm = gmm.reestimate(features, np.concatenate([_even_alignment(u, monophones) for u in short]), 1, rng)
    aligners = [Aligner(utterance, monophones) for utterance in utterances]
    gmm, _ = _rounds(gmm, aligners[: len(short)], progress(WARM_UP_SIZES), rng)
    gmm, paths = _rounds(gmm, aligners, progress(MONOPHONE_SIZES), rng)
    if not paths:
        raise CrError("no utterance can be aligned: each is too short for its transcript, or over about 5 minutes long")
    heard = Counter(
        (word, _pronunciation(path.pdfs[first : first + count])) for path in paths for word, first, count in path.words
    )
    inventory = word_inventory(monophones, heard)
    aligners = [Aligner(utterance, inventory) for utterance in utterances]
    return _rounds(gmm.select(inventory.origins), aligners, progress(WORD_SIZES), rng)[0], inventory
