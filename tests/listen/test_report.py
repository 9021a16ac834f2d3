import csv

import pytest

from cr.listen.design import Design
from cr.listen.results import Policy, analyse
from cr.listen.store import Store

FORMULA = '=HYPERLINK("x"),<script>alert(1)</script>'


def take(folder, ratings, dropped=0, name="", pages=None, typed=None):
    """A scripted listener who gives each version a fixed rating, and misses the last `dropped` words of Amr/concat."""
    design, store = Design.load(folder), Store(folder)
    number = store.join(name, design.pages).number
    for index, page in enumerate(design.pages(number)[:pages]):
        words = design.sentences[page.sentence].words[: 6 - dropped * (page.versions == [2])]
        answers = [ratings[v] for v in page.versions] if page.task == "mushra" else [typed or " ".join(words)]
        if page.practice:
            answers = [0] * len(answers)
        store.save(number, index, [(answer, 1) for answer in answers], send=True)


@pytest.fixture
def answered(folder):
    take(folder, [100, 20, 60, 10], dropped=1)
    take(folder, [95, 30, 80, 10], dropped=2)
    take(folder, [90, 40, 100, 10], dropped=3)
    return folder


def test_means_and_pairs_worked_by_hand(answered):
    results = analyse(answered, Policy())
    quality = results.means["quality"]["Amr/concat"]  # 60, 80, 100: s = 20, and t(0.975, 2) = 4.3027
    assert (quality.count, quality.mean, quality.high) == pytest.approx((3, 80, 80 + 4.3027 * 20 / 3**0.5), rel=1e-4)
    assert results.means["words"]["Amr/concat"].mean == pytest.approx(100 * 12 / 18)
    assert results.means["keywords"]["Amr/concat"].mean == pytest.approx(50)
    assert results.means["words"]["Clean"].mean == 100
    anchor, concat = (row for row in results.pairs if row["measure"] == "quality")
    assert (anchor["version"], anchor["minus"], concat["version"], concat["minus"]) == (
        "Anchor",
        "Clean",
        "Amr/concat",
        "Amr/input",
    )
    t = 50 / (10 / 3**0.5)  # differences of 40, 50 and 60
    assert (concat["mean"], concat["t"], concat["p"]) == pytest.approx((50, t, 1 - t / (2 + t**2) ** 0.5))
    assert anchor["p_holm"] == pytest.approx(2 * anchor["p"])
    assert len(analyse(answered, Policy(all_pairs=True)).pairs) == 3 * 6


@pytest.mark.parametrize(
    ("policy", "typists", "raters"),
    [(Policy(), 5, 3), (Policy(screen=False), 5, 4), (Policy(unfinished=True), 5, 4), (Policy(exclude=[1, 4]), 3, 2)],
)
def test_who_counts(answered, policy, typists, raters):
    take(answered, [50, 50, 50, 50])
    take(answered, [100, 50, 50, 50], pages=11)
    take(answered, [], pages=0)
    means = analyse(answered, policy).means
    assert (means["words"]["Clean"].count, means["quality"]["Clean"].count) == (typists, raters)


def test_typed_text_stays_text(cr, folder):
    take(folder, [100, 0, 0, 0], name="@<b>me", typed=FORMULA)
    assert cr("report", folder).exit_code == 0
    page = (folder / "report/index.html").read_text()
    assert "<script" not in page and "&lt;script&gt;alert(1)" in page and "@&lt;b&gt;me" in page
    assert Store(folder).listeners()[0].token not in page

    def column(table, name):
        return {row[name] for row in csv.DictReader((folder / "report" / table).read_text("utf-8-sig").splitlines())}

    assert column("transcripts.csv", "typed") == {"'" + FORMULA}
    assert column("listeners.csv", "name") == {"'@<b>me"}
    assert "-100.0" in column("pairs.csv", "mean") and column("pairs.csv", "p") == {""}


def test_no_means_without_listeners_who_count(cr, folder):
    result = cr("report", folder)
    assert result.exit_code == 1 and "no listener has answered" in result.output
    take(folder, [], pages=3)
    assert "listener 1, intelligibility: unfinished" in cr("report", folder).output
    assert {path.name for path in (folder / "report").glob("[!.]*")} == {
        "index.html",
        "listeners.csv",
        "transcripts.csv",
    }
    assert "there is no listener 7" in cr("report", folder, "--exclude", 7).output


def test_one_task_with_plain_names_and_no_grammar(cr, corpus, tmp_path):
    version = f"$\\odd$ name={corpus / 'codec'}"
    assert cr("new", tmp_path, corpus / "clean", version, "--only", "intelligibility", "--hear-once").exit_code == 0
    take(tmp_path, [])
    output = cr("report", tmp_path).output
    assert "Words correct" in output and "Keywords" not in output and "$\\odd$ name  100.0" in output
    assert (tmp_path / "report/figure.pdf").read_bytes().startswith(b"%PDF")
