import re

import pytest

from cr.evaluate.report.columns import split_columns
from cr.evaluate.report.examples import worst
from cr.evaluate.report.latex import escape_latex, latex
from cr.evaluate.report.section import Section
from cr.evaluate.report.words import mark_words
from cr.evaluate.summary import Column, Scores, Utterance


def section(metric, condition="noise", **systems):
    def scores(values):
        rows = {str(i): Utterance(str(i), scores={metric: value}) for i, value in enumerate(values)}
        return Scores.summarise(rows, [metric], None, "a machine", len(rows))

    return Section("test", condition, {name: scores(values) for name, values in systems.items()})


@pytest.mark.parametrize(
    ("metric", "systems", "best"),
    [
        ("pesq", {"input": [1], "a": [2], "b": [3], "oracle_irm": [4], "clean": [5]}, ["b"]),
        ("wer", {"input": [30], "a": [10], "b": [20], "clean": [0]}, ["a"]),
        ("pesq", {"input": [3], "a": [2]}, ["input"]),
        ("pesq", {"input": [1], "a": [2.001], "b": [2.004]}, ["b", "a"]),
        ("pesq", {"input": [2], "a": [2]}, []),
        ("pesq", {"input": [2], "a": [None], "clean": [4]}, []),
        ("pesq", {"gave_up": [3, None], "a": [3.5, 1]}, ["a"]),
    ],
)
def test_the_best_is_in_bold(metric, systems, best):
    made = section(metric, **systems)
    assert made.best[metric] == best
    assert set(re.findall(r"& (\w+) & \d+ & \\textbf", latex([made]))) == set(best)


def test_latex_marks_losses_and_close_seconds():
    made = section("pesq", input=[2] * 8, a=[3, 4] * 4, b=[4, 2.9] * 4, c=[1] * 8, d=[1.999] * 8)
    cells = dict(re.findall(r"& (\w+) & 8 & (.*) \\\\", latex([made])))
    assert (cells["b"], cells["c"], cells["d"]) == (
        r"3.45\rlap{$^{\dagger}$}",
        r"1.00\rlap{$^{\bigtriangledown}$}",
        "2.00",
    )


def test_latex_says_when_the_input_is_as_good_as_the_best():
    assert r"& input & 8 & 3.45\rlap{$^{\dagger}$}" in latex([section("pesq", input=[4, 2.9] * 4, a=[3, 4] * 4)])


@pytest.mark.parametrize(("lengths", "sizes"), [([], []), ([4] * 9, [9]), ([4] * 10, [5, 5]), ([4, 99, 4], [1, 1, 1])])
def test_wide_tables_are_split_evenly(lengths, sizes):
    columns = {f"m{i}": Column("x" * length, 1) for i, length in enumerate(lengths)}
    assert [len(part) for part in split_columns(columns, 9)] == sizes


def test_latex_escapes_names_and_splits_what_outgrows_a_page():
    assert escape_latex("[a_b] 5% \\input{x}\n&") == r"{[}a\_b{]} 5\% \textbackslash{}input\{x\} \&"
    text = latex([section("pesq", f"c{i}", input=[1], a=[2], b=[3]) for i in range(12)])
    assert text.count(r"\begin{table*}") == 2 and text.count(r"\midrule") == 12


def test_the_worst_are_the_most_hurt_and_the_lowest():
    made = section("pesq", input=[4, 4, 1, 3, 3, None], a=[2, 3, 1.2, None, 4, None])
    assert worst(made, "a", 3) == ["3", "0", "1"]
    made = section("wer", input=[0, 0, 90, 0], a=[20, 10, 80, 0])
    assert (worst(made, "a", 1), worst(made, "a", 2), worst(made, "a", 0)) == (["0"], ["0", "2"], [])


@pytest.mark.parametrize(
    ("metric", "language", "text", "heard", "marked"),
    [
        ("wer", "en", "Bring two red things.", "bring 2 bed things too", "bring 2 !bed things !too"),
        ("wer", "de", "Zwei Äpfel, bitte", "2 bitte", "2 ?äpfel bitte"),
        ("wer", "en", "go", "...", ""),
        ("pesq", "en", "go", None, None),
        ("words", "en", "Bin b a ?x", "bin a b ?x", "bin !a !b =?x"),
    ],
)
def test_words_are_marked_as_they_were_counted(metric, language, text, heard, marked):
    row = Utterance("u", None, text, heard, {metric: 0.0})
    assert mark_words(Scores.summarise({"u": row}, [metric], f"whisper, language {language}", "", 1), row) == marked
