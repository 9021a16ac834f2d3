import json

import numpy as np
import pytest
from click.testing import CliRunner

from cr.cli import main
from cr.io.audio import write_audio
from cr.io.text import write_table


@pytest.fixture
def score(tmp_path, monkeypatch, voice):
    """Runs `cr score` beside `clean`, of two utterances, and `noisy`, which has them at 20 and 0 dB, and silence."""
    monkeypatch.chdir(tmp_path)
    for seed, key in enumerate("ab"):
        write_audio(f"clean/{key}.wav", voice(seed), 16000)
        noise = np.random.default_rng(seed).standard_normal(24000) * voice(seed).std() * 10 ** (seed - 1)
        write_audio(f"noisy/n{key}.wav", voice(seed) + noise, 16000)
    write_audio("noisy/quiet.wav", np.zeros(24000), 16000)
    write_table(tmp_path / "noisy/utt2clean", {"na": "a", "nb": "b", "quiet": "a"})
    write_table(tmp_path / "noisy/utt2snr", {"na": 20, "nb": 0, "quiet": 0})
    return lambda arguments: CliRunner().invoke(main, ["score", *arguments.split()])


def test_every_metric_by_snr(score, tmp_path):
    (tmp_path / "clean/text").write_text("a GO LEFT\nb go right\n")
    (tmp_path / "grammar").write_text("go\n* left right\n")
    result = score("noisy out.json --reference clean --grammar grammar --recogniser openai/whisper-tiny")
    assert result.exit_code == 0, result.output
    scores = json.loads((tmp_path / "out.json").read_text())
    assert list(scores["by_snr"]) == ["0", "20"]
    assert scores["by_snr"]["20"]["estoi"]["mean"] > scores["by_snr"]["0"]["estoi"]["mean"]
    missing = {metric: value["missing"] for metric, value in scores["mean"].items()}
    assert missing == {"ovrl": 1, "p808": 1, "estoi": 1, "pesq": 1, "lsd": 1, "high_lsd": 1, "words": 0, "keywords": 0}
    assert scores["mean"]["pesq"]["mean"] == np.mean(
        [scores["utterances"][key]["scores"]["pesq"] for key in ("na", "nb")]
    )
    assert scores["mean"]["words"]["mean"] == pytest.approx(50 + scores["mean"]["keywords"]["mean"] / 2)


def test_jobs_share_sets_and_need_no_reference_or_text(score, tmp_path):
    assert score("--set noisy 1.json --set clean 2.json --job 2 --nj 2 --max-utterances 1").exit_code == 0
    scores = json.loads((tmp_path / "2.json").read_text())
    assert (list(scores["mean"]), len(scores["utterances"]), scores["available"]) == (["ovrl", "p808"], 1, 2)
    assert not (tmp_path / "1.json").exists()


def test_a_corrupt_file_fails_only_its_set(score, tmp_path):
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad/broken.wav").write_text("not audio")
    result = score("bad 1.json --set clean 2.json")
    assert result.exit_code == 1 and "broken" in result.stderr.splitlines()[-1]
    assert [path.name for path in tmp_path.glob("*.json")] == ["2.json"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("noisy/utt2clean", "na a\nnb a\nquiet a", "lacks b"),
        ("noisy/utt2clean", "na a\nnb b", "no reference for quiet"),
        ("noisy/text", "gone go", "have no audio: gone"),
        ("noisy/text", "na stop", "does not allow"),
        ("noisy/utt2snr", "na nan", "not an SNR"),
    ],
)
def test_tables_that_disagree_are_refused(score, tmp_path, name, content, cause):
    (tmp_path / "grammar").write_text("go")
    (tmp_path / name).write_text(content)
    result = score("noisy out.json --reference clean --grammar grammar")
    assert result.exit_code == 1 and cause in result.stderr and result.stderr.count("\n") == 1
    assert not (tmp_path / "out.json").exists()


@pytest.mark.parametrize("arguments", ["noisy", "noisy noisy/utt2snr", "noisy a.json --set clean a.json"])
def test_outputs_are_checked(score, arguments):
    assert score(arguments).exit_code == 2
