import numpy as np
import pytest
from scipy import stats

from cr.evaluate.report.bootstrap import RESAMPLES, SEED, Differences, bootstrap, pair
from cr.evaluate.summary import Utterance


def plain(changes):
    return Differences(np.asarray(changes, float), np.ones(len(changes)), len(changes))


def rows(values, weights=None, packs=None):
    return {
        f"{i:02}": Utterance(
            str(i),
            scores={"m": value},
            weights={"m": weights[i]} if weights else {},
            packs={"m": packs[i]} if packs else {},
        )
        for i, value in enumerate(values)
    }


def test_it_agrees_with_scipys_resampling_and_an_obvious_statistic():
    rng = np.random.default_rng(1)
    words = rng.integers(3, 20, 25)
    errors = rng.binomial(words, 0.3) - rng.binomial(words, 0.25)

    def mean_and_error(errors, words):
        mean = errors.sum() / words.sum()
        return mean, np.linalg.norm(errors - mean * words) / words.sum()

    mean, error = mean_and_error(errors, words)

    def t(*resample):
        own_mean, own_error = mean_and_error(*resample)
        return abs(own_mean - mean) / own_error

    options = {"paired": True, "n_resamples": RESAMPLES, "method": "percentile", "rng": np.random.default_rng(SEED)}
    drawn = stats.bootstrap((errors, words), t, **options).bootstrap_distribution
    (outcome,) = bootstrap([pair(rows(errors / words, list(words)), rows([0] * 25, list(words)), "m")])
    assert outcome.difference == pytest.approx(mean)
    assert outcome.p == pytest.approx(np.mean(drawn >= abs(mean) / error), abs=0.001)
    assert outcome.margin == pytest.approx(np.quantile(drawn, 0.95) * error, rel=0.002)


def test_many_normal_values_give_the_t_test():
    changes = np.random.default_rng(2).normal(0.1, 1, 400)
    (outcome,), expected = bootstrap([plain(changes)]), stats.ttest_1samp(changes, 0)
    assert outcome.p == pytest.approx(expected.pvalue, abs=0.02)
    assert outcome.margin == pytest.approx(np.ptp(expected.confidence_interval()) / 2, rel=0.05)


@pytest.mark.parametrize("units", [3, 8, 40])
@pytest.mark.parametrize("kind", ["normal", "errors"])
def test_systems_that_are_alike_differ_one_time_in_twenty_at_most(units, kind):
    rng, shape = np.random.default_rng(units), (400, units)
    words = rng.integers(3, 20, shape) if kind == "errors" else np.ones(shape)
    sums = rng.binomial(words, 0.1) - rng.binomial(words, 0.1) if kind == "errors" else rng.normal(size=shape)
    outcomes = bootstrap(
        [Differences(1.0 * one, 1.0 * weights, units) for one, weights in zip(sums, words, strict=True)]
    )
    rate = np.mean([outcome.significant for outcome in outcomes])
    assert 0.025 * (units == 40) <= rate <= 0.075  # 5%, and twice the error of 400 trials


def test_no_outcome_is_surer_than_a_coin_allows():
    alike, one, five, six, rare = bootstrap(
        list(map(plain, ([0] * 9, [3], [1, 1.1, 1, 1, 0.9], [2] * 6, [1, 1] + [0] * 50)))
    )
    assert [outcome.p for outcome in (alike, one, five, six, rare)] == pytest.approx(
        [1, 1, 1 / 16, 1 / 32, 1 / 2], abs=0.02
    )
    assert one.margin is None and five.margin is None


def test_an_outcome_does_not_depend_on_the_other_tests():
    pairs = [plain(np.random.default_rng(seed).normal(size=size)) for seed, size in enumerate((12, 30, 12))]
    assert bootstrap(pairs)[2].p == bootstrap(pairs[2:])[0].p


def test_only_shared_scores_are_paired_and_overlapping_groups_are_one_unit():
    ours = rows([1, 1, 2, 2, 3, 3, None, 9], packs="aabbccdd")
    theirs = rows([0, 0, 0, 0, 1, 1, 1], packs="abbbccd")
    found = pair(ours, theirs, "m")
    assert (found.sums.tolist(), found.weights.tolist(), found.utterances) == ([6, 4], [4, 2], 6)
    assert pair(ours, theirs, "another") is None
