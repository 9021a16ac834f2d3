import numpy as np
import pytest
from scipy import stats

from cr.evaluate import paper
from cr.evaluate.summary import Scores, Utterance, difference

BASE = np.random.default_rng(0).normal(2, 0.5, 30)


def scores(gain, seed):
    values = BASE + gain + np.random.default_rng(seed).normal(0, 0.05, 30)
    rows = {f"u{n}": Utterance(f"u{n}", scores={"ovrl": value}) for n, value in enumerate(values)}
    return Scores.summarise(rows, ["ovrl"], None, "", 30)


def test_a_difference_is_students_paired_interval():
    after, before = scores(0.1, 1), scores(0, 2)
    test = stats.ttest_rel(*([row.scores["ovrl"] for row in s.utterances.values()] for s in (after, before)))
    change = difference(after, before, "ovrl")
    assert (change.mean - change.margin, change.mean + change.margin) == pytest.approx(test.confidence_interval())


@pytest.mark.parametrize(
    ("paired", "nmf", "verdicts"),
    [
        ((1, 1), (0, -1), ("holds here", "holds here")),
        ((1, 0), (1, 1), ("holds in part here", "does not hold here")),
    ],
)
def test_the_verdicts_follow_the_scores(paired, nmf, verdicts):
    experiment = {condition: {"input": scores(0, 1)} for condition in (*paper.INPUTS, *paper.REFERENCES)}
    for condition, concat, expanded in zip(paper.INPUTS, (0, *paired), (0, *nmf), strict=True):
        assert not paper.has_versions(experiment)
        experiment[condition] |= {"paired": scores(concat, 3), "nmf": scores(expanded, 3), "clean": scores(2, 4)}
    assert paper.has_versions(experiment)
    blocks = paper.versions(experiment, "s1")
    assert len(blocks[2].splitlines()) == 2 + 12
    assert all(verdict in line for verdict, line in zip(verdicts, blocks[-1].splitlines(), strict=True))
