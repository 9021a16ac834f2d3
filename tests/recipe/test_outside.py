"""`--also`: other people's programs and audio, alone and in a recipe with real test sets."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cr.errors import CrError
from cr.io.audio import write_audio
from cr.io.datadir import DataDir
from cr.io.datatools import validate
from cr.pipeline.outside import match_names, run_command, take_folder
from cr.recipe.commands import Command
from cr.recipe.stamps import Stamps

SOX = "sox {in_file} -n trim 0 0.1 noiseprof | sox {in_file} {out_file} noisered - 0.2"


@pytest.fixture
def data(tmp_path, monkeypatch):
    (folder := tmp_path / 'l\'été, "$(touch x)" {in}').mkdir()
    monkeypatch.chdir(folder)
    for name, level in (("a", 0.25), ("a_1", 0.5), ("$(touch${IFS}y)'", 0.125)):
        write_audio(f"set/{name}.flac", np.full(1600, level), 16000)
    Path("my script").write_text('#!/bin/sh\ncp "$1"/*.wav "$2"\n')
    Path("my script").chmod(0o755)
    return DataDir.load("set")


def levels(data):
    return {key: round(float(np.median(data.audio(key)[0])), 3) for key in data.ids}


@pytest.mark.parametrize(
    ("command", "rate"),
    [
        ("my script", 16000),
        ("cp -rT", 16000),
        ("""mv "{in}"/* '{out}/'""", 16000),
        ("sox --no-glob {in_file} -r 48k {out_file}_DeepFilterNet3.flac", 48000),
        ('cd {in}; mkdir {out}/1; for f in *; do cp "$f" {out}/1/"enhanced_$f"; done', 16000),
    ],
)
def test_a_command_restores_every_utterance(data, command, rate):
    run_command(data, Command(command), Path("out"))
    restored = DataDir.load("out")
    assert levels(restored) == levels(data) and restored.audio("a")[1] == rate
    assert validate(Path("out")) == 3 and {path.name for path in Path().iterdir()} == {"set", "out", "my script"}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("cp -rT {in} {out}; false | true", "failed with exit status 1; its folders are in"),
        ("true", "holds no audio"),
        ("cp -rT {in} {out}; rm {out}/a.wav", "has no audio for 1 of 3 utterances: a$"),
        ("cp -rT {in} {out}; echo > {out}/a.wav", "1 utterance failed: a "),
        ("cp {in_file} {out_file}; cp {in_file} {out_file}.new.wav", "two files for each utterance"),
    ],
)
def test_a_faulty_command_loses_nothing(data, command, cause):
    run_command(data, Command("cp -rT"), Path("out"))
    with pytest.raises(CrError, match=cause):
        run_command(data, Command(command), Path("out"))
    assert levels(DataDir.load("out")) == levels(data) and Path("unfinished_out/out").is_dir()


def test_finished_audio_of_an_earlier_input_is_refused(data):
    theirs = shutil.copytree("set", Path("theirs"))
    for _ in range(2):
        take_folder(data, theirs, Path("out"))
    write_audio("set/a.flac", np.zeros(1600), 16000)
    with pytest.raises(CrError, match="theirs: is as it was before set changed"):
        take_folder(data, theirs, Path("out"))
    shutil.copy("set/a.flac", theirs)
    take_folder(data, theirs, Path("out"))
    assert levels(DataDir.load("out"))["a"] == 0


def test_a_changed_script_changes_the_fingerprint(data, monkeypatch):
    Path("../home").symlink_to(Path.cwd())
    monkeypatch.setenv("HOME", str(Path.cwd().with_name("home")))
    commands = [Command(line) for line in ("my script", "sh 'my script'", "x --model=~/set/a.flac", "cp -rT")]
    before = [command.fingerprint() for command in commands]
    for name in ("my script", "set/a.flac"):
        Path(name).write_text("changed")
    assert [command.fingerprint() == old for command, old in zip(commands, before, strict=True)] == [0, 0, 0, 1]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.sets(st.text("ab1_", min_size=1, max_size=4), min_size=1),
    st.sampled_from(["", "x-"]),
    st.sampled_from(["", "_1x"]),
)
def test_names_are_matched_whatever_is_added(names, prefix, suffix):
    expected = {name: prefix + name + suffix for name in names}
    try:
        assert match_names(names, expected.values(), Path()) == expected
    except CrError as error:
        assert len(names) == 1 and "two files" in str(error)


def test_a_recipe_compares_them_on_real_recordings(bench, work):
    field, rng = work / "field test", np.random.default_rng(0)
    for name, clean in ((bench.codes[0], bench.speak(bench.codes[0])), ("unknown", bench.speak("swwzzs"))):
        write_audio(field / f"{name}.wav", clean + rng.normal(0, 0.01, len(clean)), 16000)
    shutil.copytree(field, theirs := work / "theirs")
    options = ["--conditions", "", "--metrics", "estoi"]
    bench.run(work, 5, 8, *options, "--test", f"street-1={field}", "--also", f"sox={SOX}")
    sox = work / "exp/sox/decode_test_street-1"
    scores = json.loads((sox / "scores.json").read_text())["utterances"]
    assert scores[bench.codes[0]]["scores"]["estoi"] > 0.1 and scores["unknown"]["scores"]["estoi"] is None

    shutil.rmtree(sox / "log")
    bench.run(work, 8, 8, *options, f"--also=Theirs+/street-1={theirs}")
    assert not (sox / "log").exists(), "a system that was up to date ran again"
    results = (work / "exp/RESULTS.md").read_text().replace("\\", "")
    assert all(f"| {system} " in results for system in ("input", "twin", "sox", "Theirs+", "clean"))

    (theirs / "unknown.wav").unlink()
    with pytest.raises(CrError, match="made from an earlier .*theirs"):
        Stamps(None).check(work / "exp/Theirs+/decode_test_street-1/scores.json")
    message = bench.call("steps/outside.sh", "--command", "false", work / "data/test_street-1", sox, fails=True)
    assert "`false` failed with exit status 1" in message and validate(sox) == 2
