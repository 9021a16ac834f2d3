import shutil
import subprocess
from pathlib import Path

from cr.io.datadir import DataDir
from cr.io.text import read_table

RECIPE = Path(__file__).parents[2] / "egs/chime2_grid"


def test_the_script_leaves_hypotheses_and_results(work, tmp_path):
    recipe, folder = tmp_path / "recipe", tmp_path / "my work"
    shutil.copytree(RECIPE, recipe, ignore=shutil.ignore_patterns("data", "exp", "download"))
    (recipe / "conf/grammar").write_text("sa so\nia eo ua\nuse ise osi\n")
    test = DataDir.load(work / "test")
    for name, data in {
        "train": DataDir.load(work / "train"),
        "devel": test.split(1, 3),
        "test": test.split(2, 3),
    }.items():
        data.save(folder / "data" / name)
    options = ["--config", "conf/default.conf", "--masks", "oracle", "--concat", "false", "--nj", "1"]
    done = subprocess.run(
        ["local/run_abys.sh", "--work-dir", folder, *options], cwd=recipe, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert read_table(folder / "exp/abys/clean/hyp.txt") == {"s1_001": test.text["s1_001"]}
    for name in ("noisy", "oracle_direct", "oracle_abys"):
        assert "s1_001-m6dB" in read_table(folder / "exp/abys" / name / "hyp.txt")
    assert "A-by-S as published" in (folder / "exp/abys/RESULTS.md").read_text()
