import numpy as np

from cr.evaluate.plots import neighbourhood, pool_affinities


def test_pooling_keeps_each_cells_best():
    rng = np.random.default_rng(0)
    scores, rows = rng.random((5, 6), np.float32), rng.integers(-1, 4, (5, 6))
    expected = [[max(scores[t][rows[t] == row], default=np.nan) for t in range(5)] for row in range(4)]
    np.testing.assert_array_equal(pool_affinities(scores, rows, 4), expected)


def test_the_close_up_follows_the_path():
    assert neighbourhood(np.array([100, 101, 2, 3])).tolist() == [*range(94, 108), *range(10)]
