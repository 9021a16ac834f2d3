import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cr.asr import graph as graph_module
from cr.asr.compile import PAUSE_WEIGHT, compile_graph
from cr.asr.grammar import END, estimate_grammar, kneser_ney_bigrams, ngram_grammar, shrink_ngrams, slot_grammar
from cr.asr.inventory import GARBAGE, MAX_PDFS, monophone_inventory, pronounce, word_inventory
from cr.asr.lattice import Lattice, LatticeArc, generate_lattice
from cr.errors import CrError

INVENTORY = monophone_inventory({"a": [("A",)], "b": [("B",), ("A", "B")], "c": [("C",)], "d": [("D",)]})
SLOTS = [["a", "b"], ["c", "d"]]
SENTENCES = [["a", "b"], ["a", "c", "d"], ["b"], ["a", "b", "a"]]
GRAMMARS = [slot_grammar(SLOTS), estimate_grammar(SENTENCES)]
quick = settings(max_examples=25, deadline=None, derandomize=True)


def noise(seed, frames):
    return 3 * np.random.default_rng(seed).standard_normal((frames, len(INVENTORY.phones)))


def saying(pdfs):
    return 30.0 * np.eye(len(INVENTORY.phones))[np.repeat(pdfs, 2)]


def spell(words):
    return [pdf for word in words for pdf in INVENTORY.words[word][0]]


def every_path(loglikes):
    """The score and pdfs of each way to say a sentence of SLOTS in too few frames for two pauses."""
    count = len(loglikes)
    for chains in itertools.product(*([c for word in slot for c in INVENTORY.words[word]] for slot in SLOTS)):
        for pause in (None, 0, 1, 2):
            states = sum(chains if pause is None else (*chains[:pause], (0, 0), *chains[pause:]), ())
            weight = -2 * math.log(2) + PAUSE_WEIGHT * (pause is not None)
            for cuts in itertools.combinations(range(1, count), len(states) - 1):
                pdfs = np.repeat(states, np.diff([0, *cuts, count]))
                yield weight + loglikes[np.arange(count), pdfs].sum(), pdfs.tolist()


@quick
@given(st.integers(0, 1000), st.integers(4, 7))
def test_viterbi_finds_the_best_of_all_paths(seed, frames):
    score, pdfs = max(every_path(noise(seed, frames)))
    path = compile_graph(GRAMMARS[0], INVENTORY).decode(noise(seed, frames), np.inf)
    assert path.score == pytest.approx(score, abs=1e-3)
    assert path.pdfs.tolist() == pdfs


@quick
@given(st.integers(0, 1000), st.integers(0, 40), st.sampled_from(GRAMMARS), st.sampled_from([0, -np.inf, np.nan]))
def test_there_is_always_a_path(seed, frames, grammar, odd):
    loglikes = noise(seed, frames)
    loglikes[loglikes < 1] = odd
    path = compile_graph(grammar, INVENTORY, open_ended=True).decode(loglikes)
    spoken = np.zeros(frames, int)
    for _, first, count in path.words:
        spoken[first : first + count] += 1
    assert np.isfinite(path.score)
    assert spoken.tolist() == (path.pdfs != 0).tolist()


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_silence_has_no_words(grammar):
    assert compile_graph(grammar, INVENTORY, open_ended=True).decode(saying([0] * 9)).words == []


def test_a_block_may_start_and_end_anywhere(monkeypatch):
    inventory = word_inventory(INVENTORY, Counter({(word, INVENTORY.words[word][0]): 9 for word in "abcd"}))
    pdfs = np.repeat([pdf for word in "cadbca" for pdf in inventory.words[word][0]], 3)[4:-4]
    graph, loglikes = compile_graph(GRAMMARS[0], inventory, open_ended=True), 50.0 * np.eye(9)[pdfs]
    assert [word for word, _, _ in graph.decode(loglikes).words] == list("cadbca")
    monkeypatch.setattr(graph_module, "MAX_CELLS", 5 * len(graph.pdfs))
    assert graph.decode(loglikes).pdfs.tolist() == pdfs.tolist()


def test_speech_outside_the_grammar_is_one_unknown_word():
    graph = compile_graph(slot_grammar([["a"]]), INVENTORY, open_ended=True)
    assert graph.decode(saying([0, *spell("dcd"), 0, *spell("a")])).words == [("<unk>", 2, 12), ("a", 16, 4)]


def test_a_bigram_scores_a_sentence_with_back_off():
    ngrams = kneser_ney_bigrams(SENTENCES)

    def weight(first, second):
        return ngrams[first, second][0] if (first, second) in ngrams else ngrams[first,][1] + ngrams[second,][0]

    for history in ("<s>", *"abcd"):
        assert sum(math.exp(weight(history, word)) for word in (*"abcd", END)) == pytest.approx(1)
    path = compile_graph(ngram_grammar(ngrams), INVENTORY).decode(saying(spell("acd") + spell("c")))
    expected = sum(weight(*pair) for pair in itertools.pairwise(["<s>", *"acdc", END]))
    assert path.score - 30 * len(path.pdfs) == pytest.approx(expected, abs=1e-3)


def test_a_trigram_remembers_two_words_until_it_is_shrunk():
    ngrams = kneser_ney_bigrams(SENTENCES) | {("a", "b", "d"): (0.0, 0.0)}
    loglikes = np.vstack([saying(spell("ac")[:2] + spell("b")), np.maximum(saying(spell("a")), saying(spell("d")))])
    models = ngrams, shrink_ngrams(ngrams, "abcd", 6)
    assert [compile_graph(ngram_grammar(m), INVENTORY).decode(loglikes).words[-1][0] for m in models] == ["d", "a"]


def test_a_closed_grammar_is_recognised():
    assert estimate_grammar([["a", "c"], ["b", "d"]] * 10) == GRAMMARS[0]
    assert estimate_grammar([["a", "c"], ["c", "d"]] * 10).backoff


def test_every_word_gets_a_pronunciation():
    tokens = Counter({"A,": 1, "a-a": 1, "xy": 8, "xq": 1, "[noise]": 1, "?": 1})
    assert pronounce(tokens, tokens, {"a": [("A",)], "noise": [("N",)]}) == {
        "A,": [("A",)],
        "a-a": [("A", "A")],
        "xy": [("<x>", "<y>")],
        "xq": [("<x>", GARBAGE)],
        "[noise]": [(GARBAGE,)],
        "?": [(GARBAGE,)],
    }


def test_the_commonest_words_get_the_pdfs_that_there_are():
    monophones = monophone_inventory({f"w{n}": [("A", "B")] for n in range(300)})
    inventory = word_inventory(monophones, Counter({(f"w{n}", (1, 2, 3, 4)): 400 - n for n in range(300)}))
    assert MAX_PDFS - 8 < len(inventory.phones) <= MAX_PDFS
    assert inventory.words["w0"] != inventory.words["w1"]
    assert inventory.words["w298"] == inventory.words["w299"] == [sum(inventory.shared.values(), ())]


def test_forward_backward_sums_over_paths():
    arcs = [(0, 2, -1, [3, 3]), (0, 3, -2, [4]), (3, 2, 0, [3]), (2, 4, -0.5, []), (4, 1, 0, [5]), (2, 1, -1, [6])]
    lattice = Lattice([LatticeArc(*arc) for arc in [*arcs, (3, 7, 0, [1]), (9, 2, 0, [2])]])
    table = noise(0, 3)
    paths = {(3, 3, 5): -1.5, (3, 3, 6): -2, (4, 3, 5): -2.5, (4, 3, 6): -3}
    shares = {pdfs: np.exp(weight + table[range(3), pdfs].sum()) for pdfs, weight in paths.items()}
    total, posteriors = lattice.forward_backward(table[lattice.frames, lattice.pdfs])
    assert total == pytest.approx(np.log(sum(shares.values())))
    for frame, pdf, posterior in zip(lattice.frames, lattice.pdfs, posteriors, strict=True):
        assert posterior == pytest.approx(sum(s for pdfs, s in shares.items() if pdfs[frame] == pdf) / np.exp(total))


@pytest.mark.parametrize(
    ("arcs", "cause"),
    [([], "no complete"), ([(0, 2, 0, []), (2, 2, 0, [1])], "cycle"), ([(0, 1, 0, [1]), (0, 1, 0, [])], "length")],
)
def test_bad_lattices_are_refused(arcs, cause):
    with pytest.raises(CrError, match=cause):
        Lattice([LatticeArc(*arc) for arc in arcs])


@quick
@given(st.integers(0, 1000), st.integers(1, 30), st.sampled_from(GRAMMARS))
def test_a_lattice_holds_the_best_path_and_grows_with_its_beam(seed, frames, grammar):
    graph, loglikes = compile_graph(grammar, INVENTORY, repeat=True), noise(seed, frames)
    best, totals = graph.decode(loglikes, graph_module.WHOLE_SENTENCE), []
    for beam in (0.1, 8):
        lattice = generate_lattice(graph, loglikes, beam)
        total, posteriors = lattice.forward_backward(loglikes[lattice.frames, lattice.pdfs])
        totals.append(total)
        assert np.bincount(lattice.frames, posteriors) == pytest.approx(np.ones(frames))
        assert set(enumerate(best.pdfs)) <= set(zip(lattice.frames, lattice.pdfs, strict=True))
    assert best.score - 1e-2 <= totals[0] <= totals[1] + 1e-9
