"""The recipe of the base, which alone trains a twin from scratch, on twelve talkers of buzzes."""

import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import cr
from cr.cli import main
from cr.errors import CrError
from cr.io.audio import write_audio
from cr.io.datadir import DataDir
from cr.io.model import DICTIONARY, NETWORK, REFINER, WEIGHTS, open_part
from cr.recipe.base import write_base

DECODE = "exp/twin/decode_test_noise"


def call(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture(scope="module")
def config(bench):
    own = (bench.root / "egs/base/conf/default.conf").read_text()
    return bench.write_config("base.conf", "--channels=16", "--separator-steps=1", first=own)


@pytest.fixture(scope="module")
def run(bench, config, tmp_path_factory):
    """A finished recipe folder. Its talkers come from two corpora."""
    folder = tmp_path_factory.mktemp("base")
    for number, code in enumerate(bench.codes):
        write_audio(folder / "ab"[number % 2] / f"t{number}/take.wav", bench.speak(code), 16000)
    recipe = bench.copy_recipe("base", bench.folder / "egs/base")
    options = ["--corpus", f"{folder}/a {folder}/b", "--held-out", 1, "--sample-talkers", 3, "--metrics", "estoi"]
    bench.run(".", 0, 8, *options, *bench.sources, "--config", config, "--conditions", "noise", cwd=recipe)
    return recipe


def test_the_base_is_the_networks_of_a_crowd(run):
    assert sorted(path.name for path in (run / "exp/base").glob("[!.]*")) == ["network", "refiner", "separator"]
    network = open_part(run / "exp/base", NETWORK)
    assert network.facts["crowd"] and network.facts["config"]["units"] == "True"
    assert len(open_part(run / "exp/twin", DICTIONARY).facts["voices"]) == 3


def test_the_held_out_talkers_get_what_the_shipped_base_would_give(run, tmp_path, monkeypatch):
    shutil.copytree(run / "exp/base", shipped := tmp_path / "base")
    for module in ("cr.systems.loading", "cr.systems.twin.system"):
        monkeypatch.setattr(f"{module}.BASE", shipped)
    damaged, restored = DataDir.load(run / "data/test_noise"), DataDir.load(run / DECODE)
    (key,) = damaged.ids
    ours = cr.load(fall_back=False).enhance(*damaged.audio(key))
    np.testing.assert_allclose(restored.audio(key)[0], ours, atol=1e-4)
    assert "estoi" in json.loads((run / DECODE / "scores.json").read_text())["mean"]
    assert "| twin |" in (run / "exp/RESULTS.md").read_text()


def test_enrol_and_train_take_the_base(bench, run, tmp_path):
    base, clean = run / "exp/base", run / "data/test"
    config = bench.write_config("tune.conf", "--channels=16", "--refiner-steps=0")
    call("enrol", "--base", base, clean, tmp_path / "enrolled")
    call("train", "--init", base, "--config", config, *bench.sources, clean, tmp_path / "tuned")
    prints = [open_part(folder, NETWORK).fingerprint for folder in (base, tmp_path / "enrolled", tmp_path / "tuned")]
    assert prints[0] == prints[1] != prints[2]
    assert all(cr.load(tmp_path / name).size for name in ("enrolled", "tuned"))
    (part,) = cr.load(tmp_path / "enrolled").separate(bench.speak("bbaa2n"), 16000).values()
    assert part.samples.any()  # by the separator that was exported with this base
    shutil.rmtree(tmp_path / "tuned/refiner")
    bench.call("steps/train_refiner.sh", "--config", config, "--init", base, clean, tmp_path / "tuned")
    assert len({open_part(folder, REFINER).checked(WEIGHTS) for folder in (base, tmp_path / "tuned")}) == 1
    with pytest.raises(CrError, match="holds a talker's model"):
        write_base(run / "exp/twin", tmp_path / "tuned")
    assert open_part(tmp_path / "tuned", NETWORK).fingerprint == prints[2]
