"""`--test`: finding clean speech and transcripts, holding them out of training, and remembering the options."""

from pathlib import Path

import numpy as np
import pytest

from cr.corpora.folder import prepare_folder
from cr.corpora.talkers import prepare_talkers
from cr.errors import CrError
from cr.io.audio import write_audio
from cr.io.datadir import DataDir
from cr.io.datatools import validate
from cr.pipeline.additions import plan_additions
from cr.pipeline.recorded import prepare_recorded
from cr.recipe.create import create_recipe

DATA = Path("data")


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    """Ten utterances, of which u8 is for devel and u9 for test."""
    (tmp_path / "l'été 2").mkdir()
    monkeypatch.chdir(tmp_path / "l'été 2")
    for number in range(10):
        record(f"corpus/{({8: 'devel', 9: 'test'}).get(number, 'train')}", f"u{number}", level=number / 16)
    Path("corpus/text").write_text("".join(f"u{number} Here is number {number}\n" for number in range(10)))
    prepare_folder(Path("corpus"), DATA)


def record(folder, *names, level=0.0):
    for name in names:
        write_audio(Path(folder, f"{name}.flac"), np.full(160, level), 16000)


def plan(fresh=False, sets=("test",), **given):
    if fresh:
        prepare_folder(Path("corpus"), DATA)
    return plan_additions(DATA, Path("exp"), given, ["rev"], sets, fresh, ["rev", "amr"])


def levels(folder):
    data = DataDir.load(DATA / folder)
    return {key: 16 * data.audio(key)[0][0] for key in data.ids}


def test_clean_speech_of_the_corpus_leaves_every_training_set():
    record("far", *(f"u{number}" for number in range(10)))
    prepare_recorded(Path("far"), DATA, "raw")
    record("field/street", "u1", "take", "u9", "stranger")
    Path("field/street/utt2clean").write_text("take u2\n")
    with pytest.raises(CrError, match="holds the clean speech of u1, u2; run again from stage 0"):
        plan(test=["street=field/street"])
    assert not (DATA / "test_street").exists() and not plan().real

    plan(True, test=["street=field/street"])
    assert plan().real == ["street"], "a later run inherits the set, and still finds what was held out"
    assert levels("test_street/clean") == {"take": 2, "u1": 1, "u9": 9}
    assert validate(DATA / "test_street") == 4 and validate(DATA / "test_street/clean", ["text"]) == 3
    assert DataDir.load(DATA / "test_street").text["take"] == "here is number 2"
    assert list(levels("train")) == list(levels("train_raw")) == ["u0", "u3", "u4", "u5", "u6", "u7"]
    assert not plan(True).real and len(levels("train")) == 8 and not (DATA / "held_out/wav.scp").exists()
    with pytest.raises(CrError, match="none is left to train on"):
        plan(True, test=["far=far"])


@pytest.mark.parametrize(
    ("noisy", "clean", "text", "given"),
    [
        ("set/demand", "set/clean", "set/text", {}),
        ("set/noisy_testset_wav", "set/clean_testset_wav", "set/testset_txt/u1.txt", {}),
        ("a", "b", "c", {"test_clean": ["x=b"], "test_text": ["x=c"]}),
    ],
)
def test_references_outside_the_corpus_come_first(noisy, clean, text, given):
    record(noisy, "u1")
    record(clean, "u1", "other", level=0.75)
    Path(text).parent.mkdir(exist_ok=True)
    Path(text).write_text("u1 " * (not text.endswith(".txt")) + "Here is number ONE.\n")
    plan(True, test=[f"x={noisy}"], **given)
    assert levels("test_x/clean") == {"u1": 12} and "u1" not in levels("train")
    assert DataDir.load(DATA / "test_x").text == {"u1": "here is number one."}
    plan(test_clean=["x=none"])
    assert validate(DATA / "test_x") == 1 and not (DATA / "test_x/clean").exists()


def test_the_corpus_gives_its_transcripts_when_it_lies_beside():
    record("set/noisy", "u1")
    Path("set/clean").symlink_to("../corpus/train")
    plan(True, test=["x=set/noisy"])
    assert DataDir.load(DATA / "test_x").text == {"u1": "here is number 1"}


def test_another_sentence_of_the_same_name_is_not_paired():
    record("field", "u1")
    Path("field/text").write_text("u1 something else was said\n")
    plan(True, test=["x=field"])
    assert "u1" in levels("train") and not (DATA / "test_x/clean").exists()


def test_a_copy_of_a_reference_is_held_out_whatever_its_name():
    record("set/noisy", "take")
    write_audio("set/clean/take.wav", np.full(160, 3 / 16), 16000)
    with pytest.raises(CrError, match="holds the clean speech of u3; run again from stage 0"):
        plan(test=["x=set/noisy"])
    plan(True, test=["x=set/noisy"])
    assert list(levels("held_out")) == ["u3"] and len(levels("train")) == 7


def test_a_name_that_several_talkers_use_is_held_out_for_all():
    for talker in "abcd":
        record(f"crowd/{talker}", "one", "two")
    prepare_talkers([Path("crowd")], DATA, 1, (2, 2))
    record("field", "one")
    plan_additions(DATA, Path("exp"), {"test": ["x=field"]}, [], ["test"], fresh=True)
    assert [key[2:] for name in ("train", "train_sample") for key in levels(name)] == ["two"] * 4
    assert not (DATA / "test_x/clean").exists(), "it cannot be told whose it is"


def test_a_reference_may_be_a_segment():
    record("field", "a")
    write_audio("long.wav", np.repeat([0.125, 0.25], 1600), 16000)
    Path("cut").mkdir()
    Path("cut/wav.scp").write_text("long long.wav\n")
    Path("cut/segments").write_text("a long 0.1 0.2\n")
    plan(test=["x=field"], test_clean=["x=cut"])
    assert levels("test_x/clean") == {"a": 4}


def test_options_are_inherited_replaced_and_dropped():
    record("field", "new")
    plan(test=["x=field"], also=["copy=cp -rT", "theirs/x=field"])
    runs = plan(also=["copy/rev=field"], sets=["devel", "test"]).runs
    assert [run[:3] for run in runs] == [
        ("copy", "devel_rev", "command"),
        ("copy", "test_rev", "folder"),
        ("copy", "test_x", "command"),
        ("theirs", "test_x", "folder"),
    ]
    assert {run.value for run in plan(also=["copy/rev=", "theirs=", "copy=cp -aT"]).runs} == {"cp -aT"}
    for name in ("twin/decode_test_x", "twin/decode_test_rev", "copy/decode_test_rev"):
        Path("exp", name).mkdir(parents=True)
        Path("exp", name, "scores.json").touch()
    assert plan(test=["x="], also=["copy="]) == (["rev"], [], [])
    assert list(Path("exp").rglob("scores.json")) == [Path("exp/twin/decode_test_rev/scores.json")]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"test": ["corpus"]}, "--test takes NAME=DIR"),
        ({"test": ["../x=corpus"]}, "--test takes NAME=DIR"),
        ({"test": ["x=absent"]}, "absent: no such folder"),
        ({"test": ["amr=corpus/test"]}, "has a condition of that name"),
        ({"test_clean": ["x=corpus"]}, "there is no --test x"),
        ({"test": ["x=corpus/test"], "test_clean": ["x=corpus/devel"]}, "has none of the ids"),
        ({"also": ["twin=cp"]}, "the recipe uses"),
        ({"also": ["x=corpus"]}, "give finished audio as x/CONDITION=DIR"),
        ({"also": ["x/amr=corpus"]}, "has no condition amr, only rev"),
        ({"also": ["x=no-such-denoiser -v"]}, "no-such-denoiser: is not a program"),
        ({"also": ["x=cp {input} {out}"]}, "must hold {in} and {out}"),
        ({"also": ["x=echo 'a"]}, "bash cannot read the command: unexpected EOF"),
    ],
)
def test_a_bad_option_is_refused_and_not_remembered(given, cause):
    with pytest.raises(CrError, match=cause):
        plan(**given)
    assert not Path("exp").exists()


def test_a_noisy_test_set_given_as_degraded_points_to_test():
    for folder, name in (("a", "u9"), ("b", "new")):
        record(folder, name)
        with pytest.raises(CrError, match=f"--test NAME={folder}"):
            prepare_recorded(Path(folder), DATA, "raw")
    create_recipe(Path("recipe"), {}, ["x=a"])
    assert "été 2/a')\n" in Path("recipe/run.sh").read_text()
