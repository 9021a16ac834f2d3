from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cr.dsp.viterbi import viterbi
from cr.search.dictionary import Dictionary, quantise
from cr.search.index import build_index, index_file, nearest_units, open_index
from cr.search.selection import REPEAT_COST, best_path, with_neighbours


def dictionary_of(keys, per_recording=5):
    size = len(keys)
    blank = np.zeros(size)
    keys = quantise(keys / np.linalg.norm(keys, axis=1, keepdims=True))
    return Dictionary(blank, blank, keys, blank, blank, blank, np.arange(size) // per_recording)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 5), st.integers(1, 4), st.integers(0, 10**6))
def test_viterbi_agrees_with_trying_every_path(frames, states, seed):
    rng = np.random.default_rng(seed)
    scores, steps = rng.normal(size=(frames, states)), rng.normal(size=(frames - 1, states, states))

    def total(path):
        return scores[range(frames), path].sum() + steps[range(frames - 1), path[:-1], path[1:]].sum()

    assert tuple(viterbi(scores, steps)) == max(product(range(states), repeat=frames), key=total)


@pytest.mark.parametrize("seed", range(20))
def test_the_best_path_of_units_agrees_with_trying_every_one(seed):
    rng = np.random.default_rng(seed)
    dictionary = dictionary_of(rng.normal(size=(10, 64)))
    keys, units = dictionary.keys_of(slice(None)), rng.integers(9, size=(4, 4))
    affinity = rng.random((4, 4), np.float32)
    worth = [{u: row[owners == u].max() for u in owners} for row, owners in zip(affinity, units, strict=True)]

    def cost(a, b):
        if b == a + 1 and a // 5 == b // 5:
            return 0
        return 0.2 + 0.3 * (1 - keys[a + 1] @ keys[b]) + REPEAT_COST * (a == b)

    def total(path):
        return sum(row[u] for row, u in zip(worth, path, strict=True)) - sum(
            map(cost, path[:-1], path[1:], strict=True)
        )

    assert total(best_path(affinity, units, dictionary, 0.2, 0.3)) == pytest.approx(max(map(total, product(*worth))))


def test_neighbours_continue_the_best_units_and_stay_in_the_dictionary():
    units = with_neighbours(np.array([[0, 50, 60, 70], [99, 20, 30, 40], [5, 6, 7, 8]]), 100)
    assert {1, 51, 4, 5} <= set(units[1])
    assert units.min() == 0
    assert units.max() == 99


@pytest.mark.parametrize("size", [3, 6000])
def test_the_index_finds_what_a_full_scan_finds(tmp_path, size):
    rng = np.random.default_rng(0)
    dictionary = dictionary_of(rng.normal(size=(size, 6)) @ rng.normal(size=(6, 64)))
    (tmp_path / "index").write_bytes(index_file(build_index(dictionary)))
    keys = dictionary.keys_of(slice(None))
    queries = (keys[rng.integers(size, size=200)] + rng.normal(0, 0.03, (200, 64))).astype(np.float32)
    found = nearest_units(open_index(str(tmp_path / "index")), queries, 12)
    assert found.min() >= 0
    assert (found == (queries @ keys.T).argmax(1)[:, None]).any(1).mean() > 0.97
