import csv
import shutil
from pathlib import Path

import pytest

from cr.evaluate.summary import Scores
from cr.io.datadir import DataDir, write_data_dir
from cr.recipe.stamps import Stamps
from cr.systems.twin.sides import BASE

DECODE = "decode_my_test_rev_noise"


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_results(report, tmp_path):
    assert report("--command", "./run.sh --nj 2\n# a remark").exit_code == 0
    text = (tmp_path / "exp/RESULTS.md").read_text()
    assert [line for line in text.splitlines() if line.startswith("##")] == ["## my_test: rev_noise"]
    rows = [line for line in text.splitlines() if line.startswith("|")]
    assert [row.split(" | ")[0][2:] for row in rows[2:7]] == ["input", "DeepFilterNet3", r"a\|b", "twin", "clean"]
    assert "| input | 30 | 25.0 ± 0.0 |" in text and "| -6 | input | 15 | 25.0 ± 0.0 |" in text
    assert "| DeepFilterNet3 | WER % | -25.0 | \\< 0.001 | DeepFilterNet3 | is the best |  | 30 utterances |" in rows
    assert all(row.endswith("| 10 groups |") for row in rows if row.startswith("| twin | DNSMOS OVRL"))
    assert "it was 10 to 20 ms late (median 15) in 20 of 30 utterances, and 64 ms short in 30 of 30" in text
    assert text.count("was aligned") == 1
    assert "    ./run.sh --nj 2\n    # a remark" in text and "a machine" in text and "not from listeners" in text
    assert "synthetic" not in text.lower()
    (tmp_path / "data/my_test/synthetic").touch()
    assert report().exit_code == 0
    assert "**Synthetic talker" in (tmp_path / "exp/RESULTS.md").read_text()


def test_the_spreadsheets_give_back_the_scores_and_run_no_text(report, tmp_path):
    assert report().exit_code == 0
    rows = read_csv(tmp_path / "exp/report/utterances.csv")
    twin = {row["utterance"]: row for row in rows if row["system"] == "twin"}
    stored = Scores.load(tmp_path / "exp/twin" / DECODE / "scores.json").utterances
    assert len(rows) == 5 * 30
    assert {key: float(row["pesq"]) for key, row in twin.items()} == {k: r.scores["pesq"] for k, r in stored.items()}
    assert twin["u09"]["heard"].startswith("'=please") and twin["u09"]["snr"] == "-6.0"
    assert (twin["u04"]["wer_weight"], twin["u04"]["ovrl_group"]) == ("4", "u03")
    tests = read_csv(tmp_path / "exp/report/tests.csv")
    (test,) = [row for row in tests if (row["system"], row["against"], row["metric"]) == ("twin", "best", "wer")]
    assert test["other"] == "DeepFilterNet3" and float(test["difference"]) == pytest.approx(175 / 30)


def test_a_second_report_is_the_same(report, tmp_path):
    first, second = ([Path(line).read_bytes() for line in report().stdout.splitlines()] for _ in range(2))
    assert len(first) == 5 and first == second


def test_scores_of_version_1_are_reported(report, tmp_path):
    shutil.rmtree(tmp_path / "exp")
    for system in ("input", "old"):
        (tmp_path / "exp" / system / DECODE).mkdir(parents=True)
        shutil.copy(Path(__file__).parents[1] / "format1/scores.json", tmp_path / "exp" / system / DECODE)
    assert report().exit_code == 0
    tests = read_csv(tmp_path / "exp/report/tests.csv")
    assert {(row["system"], row["difference"], row["p"]) for row in tests} == {("old", "0.0", "1.0")}


@pytest.mark.parametrize("paired", [False, True])
def test_real_recordings_have_their_own_clean_speech_or_none(report, tmp_path, paired):
    real, exp = tmp_path / "data/my_test_street", tmp_path / "exp"
    for folder in (real, real / "clean")[: 1 + paired]:
        write_data_dir(folder, DataDir.load(tmp_path / "data/my_test").recordings)
    (real / "real.conf").touch()
    (tmp_path / "data/my_test/synthetic").touch()
    for system in ("input", "clean")[: 1 + paired]:
        shutil.copytree(exp / "input" / DECODE, exp / system / "decode_my_test_street")
    assert report().exit_code == 0
    text = (exp / "RESULTS.md").read_text().partition("## my_test: street\n")[2]
    assert text.count("\n| clean |") == text.count("\n| clean | 30 | 25.0 ") == paired
    assert f"- street: Real recordings, {'paired with' if paired else 'without'} clean ones." in text
    conditions = {row["condition"] for row in read_csv(exp / "report/utterances.csv") if row["system"] == "clean"}
    assert conditions == {"rev_noise", "street" if paired else "rev_noise"}


def test_the_key_says_what_was_done(report, tmp_path):
    conditions, damaged, exp = tmp_path / "conditions", tmp_path / "data/my_test_rev_noise", tmp_path / "exp"
    conditions.write_text("rev_noise room noise:snr=-6/0..3,chance=0.5 opus:loss=0.2 tilt:db=2\n")
    (damaged / ".cr").touch()
    Stamps(None).begin("degrade", damaged / "wav.scp", [tmp_path / "data/my_test", conditions])
    (damaged / ".wav.scp.unfinished").rename(damaged / ".wav.scp.stamp")
    (exp / "twin/network").symlink_to(BASE / "network")
    (exp / "a|b" / DECODE / "description").write_text("An outside program: denoise --hard\n")
    (exp / "DeepFilterNet3/description").write_bytes("\ufeffRelease 3,\r\nby Schröter.\r\n".encode())
    assert report().exit_code == 0
    text = (exp / "RESULTS.md").read_text()
    assert (
        "- rev_noise: Clean speech with reverberation, then noise at -6 or 0 to 3 dB SNR for 50% of utterances, "
        "then the Opus codec at 6000 bit/s with 20% of packets lost, then tilt:db=2 (room noise"
    ) in text
    assert "are the shipped ones. It was given no speech of the talker" in text
    assert "An outside program: denoise --hard" in text and "- DeepFilterNet3: Release 3, by Schröter." in text
    conditions.write_text("rev_noise gsm\n")
    assert report().exit_code == 0
    assert "No record says how it was damaged" in (exp / "RESULTS.md").read_text()


@pytest.mark.parametrize("name", ["table.tex", "utterances.csv", "tests.csv", "index.html"])
def test_an_edited_file_is_kept(report, tmp_path, name):
    assert report().exit_code == 0
    (tmp_path / "exp/report" / name).write_text("mine")
    assert f"{name}: would be replaced" in report("--command", "once more").stderr
    assert (tmp_path / "exp/report" / name).read_text() == "mine"
    assert "once more" not in (tmp_path / "exp/RESULTS.md").read_text()


def test_a_foreign_folder_is_kept(report, tmp_path):
    (tmp_path / "exp/report").mkdir()
    (tmp_path / "exp/report/thesis.tex").touch()
    assert "cr did not make it" in report().stderr
    assert (tmp_path / "exp/report/thesis.tex").exists() and not (tmp_path / "exp/RESULTS.md").exists()


def test_damaged_or_absent_scores_get_one_line(report, tmp_path):
    for path in tmp_path.glob("exp/*/*/scores.json"):
        path.write_text('{"version": 1, "me')
    assert "score again" in report().stderr
    for path in tmp_path.glob("exp/*/*/scores.json"):
        path.unlink()
    assert "run `cr score` first" in report().stderr


def test_the_users_notes_outlive_a_second_report(report, tmp_path):
    assert report().exit_code == 0
    (tmp_path / "exp/report/notes.txt").write_text("mine")
    assert report("--command", "again").exit_code == 0
    assert (tmp_path / "exp/report/notes.txt").read_text() == "mine"
    (tmp_path / "exp/RESULTS.md").write_text("my conclusions")
    assert "has been changed" in report().stderr
    assert (tmp_path / "exp/RESULTS.md").read_text() == "my conclusions"
