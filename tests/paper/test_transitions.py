import itertools
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from cr.dsp.chunks import add_chunks, chunk_span, chunk_starts, chunks
from cr.dsp.framing import Framing
from cr.search import transitions
from cr.search.transitions import ChunkViterbi, keep_transitions


def dense_log_transitions(ends, beginnings, count, gamma):
    """Equation 4 and the floor, as the paper words them."""
    affinities = np.exp(-cdist(ends, beginnings) / gamma)
    return np.log(np.maximum(affinities, np.sort(affinities, None)[-count:][0]))


@pytest.mark.parametrize("seed", range(12))
def test_the_kept_transitions_are_the_largest(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(transitions, "AT_ONCE", int(rng.integers(1, 400)))
    size, count = rng.integers(1, 60), rng.integers(1, 900)
    ends, beginnings = rng.normal(-5, 2, (2, size, 6)).astype(np.float32)
    kept, dense = keep_transitions(ends, beginnings, count), dense_log_transitions(ends, beginnings, count, 3)
    assert kept.nnz == min(count, size**2)
    np.testing.assert_allclose(kept.toarray() / 3, dense - dense.min(), atol=1e-4)


def test_ties_do_not_exceed_the_count():
    assert keep_transitions(*np.ones((2, 50, 3), np.float32), 70).nnz == 70


def test_the_dense_matrix_is_never_held():
    size = 10_000
    edges = np.random.default_rng(0).standard_normal((2, size, 4), np.float32)
    tracemalloc.start()
    keep_transitions(*edges, 10_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < size**2 * 4 / 2


@pytest.mark.parametrize("seed", range(40))
def test_viterbi_finds_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    size, steps, count, gamma = 7, rng.integers(1, 6), rng.integers(1, 55), 10 ** rng.uniform(-1, 1)
    ends, beginnings = rng.standard_normal((2, size, 3), np.float32)
    units = np.array([rng.choice(size, 5) if seed % 2 else np.arange(size) for _ in range(steps)])
    every = rng.normal(0, 10 ** rng.uniform(-1, 0.5), (steps, size))
    dense = dense_log_transitions(ends, beginnings, count, gamma)

    def score(paths):
        return every[np.arange(steps), paths].sum(-1) + dense[paths[..., :-1], paths[..., 1:]].sum(-1)

    viterbi = ChunkViterbi(keep_transitions(ends, beginnings, count), gamma)
    path = viterbi.best_path(np.take_along_axis(every, units, 1), units)
    assert (path[:, None] == units).any(1).all()
    assert score(path) == pytest.approx(score(np.array(list(itertools.product(*units)))).max(), abs=1e-3)


@pytest.mark.parametrize("hop", [1, 4, 11])
@pytest.mark.parametrize("framing", [Framing(), Framing(16000, 400, 160, True)])
def test_a_recording_is_rebuilt_from_its_own_chunks(hop, framing):
    samples = np.random.default_rng(hop).standard_normal(10_000, np.float32)
    starts, span = chunk_starts(framing.count(len(samples)), 11, hop), chunk_span(11, framing)
    padded = np.pad(samples, (-framing.offset, framing.window))
    rebuilt = add_chunks(padded[starts[:, None] * framing.hop + np.arange(span)], starts, framing, len(samples))
    covered = len(samples) - framing.hop * framing.snip_edges
    assert len(rebuilt) == len(samples)
    np.testing.assert_allclose(rebuilt[:covered], samples[:covered], atol=1e-4)


def test_a_chunk_is_its_frames_in_a_row():
    frames = np.arange(15).reshape(5, 3)
    np.testing.assert_array_equal(chunks(frames, 4), [frames[:4].ravel(), frames[1:].ravel()])
