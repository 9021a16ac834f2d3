import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cr.io.audio import write_audio
from cr.io.datadir import DataDir, write_data_dir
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
    options += ["--network-steps", "2"]
    done = subprocess.run(
        ["local/run_abys.sh", "--work-dir", folder, *options], cwd=recipe, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert read_table(folder / "exp/abys/clean/hyp.txt") == {"s1_001": test.text["s1_001"]}
    for name in ("noisy", "oracle_direct", "oracle_abys"):
        assert "s1_001-m6dB" in read_table(folder / "exp/abys" / name / "hyp.txt")
    assert "A-by-S as published" in (folder / "exp/abys/RESULTS.md").read_text()


@pytest.mark.kaldi
def test_kaldi_trains_and_decodes_unseen_sentences_of_other_talkers(work, tmp_path):
    recipe, folder = tmp_path / "recipe", tmp_path / "my work"
    shutil.copytree(RECIPE.with_name("librispeech_abys"), recipe, ignore=shutil.ignore_patterns("data", "exp"))
    speak, rng = runpy.run_path(str(Path(__file__).parents[1] / "asr/vowels.py"))["speak"], np.random.default_rng(0)
    seen = read_table(work / "train/text")["s1_000"]
    text = {f"{talker}_{n}": line for talker in "ab" for n, line in enumerate(["so eo ua ise", "sa ia use osi", seen])}
    for key, line in text.items():
        write_audio(tmp_path / f"{key}.wav", speak(line.split(), rng)[0], 16000)
    write_data_dir(tmp_path / "others", {k: tmp_path / f"{k}.wav" for k in text}, {k: k[0] for k in text}, text)
    options = ["--train", work / "train", "--held-out", tmp_path / "others", "--lexicon", work / "train/lexicon.txt"]
    options += ["--train-words=500", "--leaves=30", "--gaussians=60", "--network-steps=10"]
    options += ["--work-dir", "../my work"]  # a relative path, as the default is
    done = subprocess.run(["./run.sh", *options], cwd=recipe, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    test, devel = (DataDir.load(folder / "data" / name) for name in ("test", "devel"))
    assert {*test.utt2spk.values()}.isdisjoint(devel.utt2spk.values())
    assert sorted(test.text.values()) == ["sa ia use osi", "so eo ua ise"]
    assert read_table(folder / "exp/abys/clean/hyp.txt") == test.text
    for name in ("direct", "control", "network", "gmm", "abys"):
        assert len(read_table(folder / f"exp/abys/estimated_{name}/hyp.txt")) == 2
    assert "guided by the network" in (folder / "exp/abys/RESULTS.md").read_text()


def test_further_text_adds_its_words_and_their_order_to_the_language_model(tmp_path):
    language = runpy.run_path(str(RECIPE.with_name("librispeech_abys") / "local/prepare_lang.py"))
    (tmp_path / "lexicon.txt").write_text("so s o\nia i a\nit's i t s\n")
    (tmp_path / "prose.txt").write_text('"It\N{RIGHT SINGLE QUOTATION MARK}s _so_," -- Zed\r\n\r\n...\n', "utf-8-sig")
    prose = language["read_prose"](tmp_path / "prose.txt")
    assert prose == [["it's", "so", "zed"]]
    files = language["language_files"]({"a": "so ia"}, prose, tmp_path / "lexicon.txt")
    assert [line.split()[0] for line in files["words.txt"]] == ["<eps>", "ia", "it's", "so", "<unk>", "#0"]
    assert sum(" so so " in arc for arc in files["G.txt"]) == 3  # after the start, after it's, and after any word
