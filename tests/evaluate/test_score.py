import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from cr.cli import main
from cr.evaluate.summary import Scores
from cr.evaluate.tables import COLUMNS
from cr.io.audio import read_audio, write_audio
from cr.io.datadir import DataDir
from cr.io.text import write_table

ROOT = Path(__file__).parents[2]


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
    return lambda arguments: CliRunner().invoke(main, ["score", *shlex.split(arguments)])


def test_every_metric_by_snr(score, tmp_path):
    (tmp_path / "clean/text").write_text("a GO LEFT\nb go right\n")
    (tmp_path / "grammar").write_text("go\n* left right\n")
    result = score("noisy out.json --reference clean --grammar grammar --recogniser openai/whisper-tiny --metrics all")
    assert result.exit_code == 0, result.output
    scores = json.loads((tmp_path / "out.json").read_text())
    assert list(scores["by_snr"]) == ["0", "20"]
    assert scores["by_snr"]["20"]["estoi"]["mean"] > scores["by_snr"]["0"]["estoi"]["mean"]
    missing = {metric: value["missing"] for metric, value in scores["mean"].items()}
    assert missing == dict.fromkeys(COLUMNS, 1) | dict.fromkeys(["words", "keywords", "wer", "cer"], 0)
    assert scores["mean"]["pesq"]["mean"] == np.mean(
        [scores["utterances"][key]["scores"]["pesq"] for key in ("na", "nb")]
    )
    assert scores["mean"]["words"]["mean"] == pytest.approx(50 + scores["mean"]["keywords"]["mean"] / 2)


def test_jobs_share_sets_and_need_no_reference_or_text(score, tmp_path):
    assert score("--set noisy 1.json --set clean 2.json --job 2 --nj 2 --max-utterances 1").exit_code == 0
    scores = json.loads((tmp_path / "2.json").read_text())
    assert (list(scores["mean"]), len(scores["utterances"]), scores["available"]) == (
        ["ovrl", "sig", "bak", "p808"],
        1,
        2,
    )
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


def means(path):
    return {name: value.mean for name, value in Scores.load(Path(path)).mean.items()}


def test_the_manuals_own_metric_is_scored_and_reported(score, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/scoring.md").read_text(), re.DOTALL)
    assert len(example.splitlines()) < 40
    Path("local").mkdir()
    Path("local/segsnr.py").write_text(example)
    sets = "--set noisy exp/input/decode_test_hiss/scores.json --set clean exp/clean/decode_test_clean/scores.json"
    result = score(f"{sets} --reference clean --metrics 'pesq local/segsnr.py:segsnr'")
    assert result.exit_code == 0, result.output
    assert means("exp/clean/decode_test_clean/scores.json") == pytest.approx({"pesq": 4.64, "segsnr": 35}, abs=0.2)
    shutil.rmtree("local")
    for source, name in (("clean", "test"), ("noisy", "test_hiss")):
        shutil.copytree(source, f"data/{name}")
    assert CliRunner().invoke(main, ["report", "exp", "--data", "data", "--examples", "1"]).exit_code == 0
    results = Path("exp/RESULTS.md").read_text()
    assert "| System | Utterances | PESQ | SegSNR dB |" in results and re.search(r"\| clean .* \| 3[45]\.\d ±", results)
    assert re.search(r"<small>PESQ [\d.]+, SegSNR dB", Path("exp/report/index.html").read_text())


def test_a_packages_metrics_need_no_reference_and_cannot_disturb_each_other(score, tmp_path, monkeypatch):
    Path("tally.py").write_text(
        "def wipe(x): x[:] = 0; return float('nan')\ndef size(x, rate=16000): return len(x) / rate"
    )
    Path("tally-1.dist-info").mkdir()
    Path("tally-1.dist-info/METADATA").write_text("Name: tally\nVersion: 1\n")
    Path("tally-1.dist-info/entry_points.txt").write_text("[cr.metrics]\nseconds = tally:size\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert score("clean out.json --metrics 'tally:wipe seconds'").exit_code == 0
    assert means("out.json") == {"wipe": None, "seconds": 1.5}


@pytest.mark.parametrize(
    ("metrics", "cause"),
    [
        ("pesk", "built-in metrics are"),
        ("pesq", "give --reference"),
        ("speaker", "give --reference"),
        ("wer", "has no `text`"),
        ("words", "needs a --grammar"),
        ("mine.py:stoi", "already called stoi"),
        ("mine.py:limit", "neither a function"),
        ("mine.py:three", "takes (reference, signal)"),
        ("mine.py:whole", "one number is expected"),
    ],
)
def test_metrics_that_cannot_be_had_are_refused(score, metrics, cause):
    Path("mine.py").write_text("limit = 3\nthree = lambda a, b, c: 1\nstoi = whole = lambda x: x")
    result = score(f"clean out.json --metrics {metrics}")
    assert result.exit_code == 1 and cause in result.stderr
    assert not Path("out.json").exists()


def test_only_scores_are_replaced(score):
    Path("mine.json").write_text('{"version": 1, "thesis": []}')
    assert "did not write it" in score("clean mine.json").stderr and "thesis" in Path("mine.json").read_text()
    assert [score("clean out.json --reference clean --metrics lsd").exit_code for _ in range(2)] == [0, 0]


def test_scores_of_version_1_are_read_whole(tmp_path):
    path = Path(__file__).parent / "format1/scores.json"
    scores = Scores.load(path)
    scores.save(tmp_path / "new.json")

    def holds(new, old):
        return all(holds(new[key], old[key]) for key in old) if isinstance(old, dict) else new == old

    assert holds(json.loads((tmp_path / "new.json").read_text()) | {"version": 1}, json.loads(path.read_text()))
    assert (scores.mean["pesq"].over, scores.mean["ovrl"].over) == ("3 utterances", "2 groups of joined utterances")
    assert scores.by_snr["0"]["ovrl"].over == "1 group of joined utterances"
    assert Scores.load(tmp_path / "new.json") == scores


def test_the_step_pairs_equal_ids_and_warns_of_a_set_that_has_no_reference(score):
    Path("noisy/utt2clean").unlink()
    for source, name in (("clean", "test"), ("clean", "same"), ("noisy", "other")):
        DataDir.load(source).save(f"data/{name}")
    for name in ("steps", "utils"):
        Path(name).symlink_to(ROOT / name)
    Path("mine.py").write_text("size = len")
    command = "steps/score.sh --nj 1 --metrics 'lsd mine.py:size' data/test log data/same exp/a data/other exp/b"
    result = subprocess.run(shlex.split(command), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert [means(f"exp/{name}/scores.json")["lsd"] for name in "ab"] == [0, None]
    assert "data/other gets no metric that needs one" in result.stderr


def rows(path):
    return Scores.load(Path(path)).utterances


def test_a_set_gets_what_its_references_and_text_allow(score):
    assert score("clean alone.json --allow-unpaired --metrics 'pesq wer builtins:len'").exit_code == 0
    assert means("alone.json") == {"len": 24000}
    shutil.copytree("clean", "more")
    shutil.copy("noisy/na.wav", "more")
    assert score("more some.json --reference clean --allow-unpaired --metrics lsd").exit_code == 0
    assert {key: row.scores["lsd"] for key, row in rows("some.json").items()} == {"a": 0, "b": 0, "na": None}


def test_delayed_and_short_audio_keeps_its_metrics_and_the_amounts_are_stored(score, novel, caplog):
    speech = novel[1]
    outputs = {"late": np.pad(speech, (777, 0)), "early": speech[400:], "short": speech[:-1024], "half": speech[:20000]}
    for key, output in outputs.items():
        write_audio(f"reference/{key}.wav", speech, 16000)
        write_audio(f"outside/{key}.wav", output, 16000)
    assert score("outside out.json --reference reference --metrics 'si_sdr cbak speaker'").exit_code == 0
    scored = rows("out.json")
    amounts = {key: (row.delay_ms, row.excess_ms) for key, row in scored.items()}
    assert amounts == {"late": (48.5625, 48.5625), "early": (-25, -25), "short": (0, -64), "half": (None, None)}
    half = scored.pop("half")
    assert all(row.scores["si_sdr"] > 90 and row.scores["cbak"] == 5 for row in scored.values())
    assert half.scores["si_sdr"] is None and half.scores["speaker"] > 0.6
    assert "lasts 1.25 s" in half.unaligned and half.unaligned in caplog.text


def test_only_new_work_is_done(score, monkeypatch):
    Path("clean/text").write_text("a go left\nb go right\n")
    Path("grammar").write_text("go\n* left right\n")
    options = "--reference clean --grammar grammar --recogniser openai/whisper-tiny"
    options += " --metrics 'keywords ovrl speaker csig lsd'"
    assert score(f"clean first.json {options}").exit_code == 0
    shutil.copytree("clean", "copy")
    Path("copy/text").write_text("a go right\nb go right\n")
    with monkeypatch.context() as patch:
        for name in ["metrics.Metric.score", "comparison.composite", "speaker.VoiceEncoder.embed"]:
            patch.setattr(f"cr.evaluate.{name}", lambda *_: pytest.fail("scored again"))
        for name in ["dnsmos.Dnsmos.rate", "recogniser.Whisper.listen"]:
            patch.setattr(f"cr.evaluate.{name}", lambda *_: pytest.fail("heard again"))
        assert score(f"clean again.json --set copy copy.json {options}").exit_code == 0
    assert Path("again.json").read_text() == Path("first.json").read_text()
    assert rows("copy.json")["a"].scores["keywords"] == 100 - rows("first.json")["a"].scores["keywords"]


def test_nothing_stale_comes_from_the_cache(score):
    Path("mine.py").write_text("weight = lambda reference, signal: float(open('weight').read())")
    results = []
    for weight, changed in enumerate(["", "copy/a.wav", "clean/a.wav"]):
        Path("weight").write_text(str(weight))
        if changed:
            write_audio(changed, *read_audio("noisy/na.wav"))
        else:
            shutil.copytree("clean", "copy")
        assert score("copy out.json --reference clean --metrics 'lsd mine.py:weight' --cache kept").exit_code == 0
        results.append((means("out.json")["lsd"] > 0, means("out.json")["weight"]))
    assert results == [(False, 0), (True, 1), (False, 2)]
    for path in Path("kept").iterdir():
        path.write_text("{")
    assert score("copy out.json --reference clean --metrics lsd --cache kept").exit_code == 0
    assert means("out.json") == {"lsd": 0} and not Path(".score_cache").exists()
