"""Talkers who overlap. The models are only enrolled, so they use the shipped separator, which has heard neither."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cr
from cr.dsp.framing import Framing
from cr.dsp.level import rms
from cr.dsp.resample import fit_length, resample
from cr.evaluate.signal_metrics import scale_invariant_sdr
from cr.io.audio import read_audio, write_audio
from cr.io.datadir import DataDir, write_data_dir
from cr.io.model import own_separator
from cr.systems.talkers import followed_by, turns_of

RATE = 16000
NAMES = "he", "she/her"  # a name may be anything without spaces


@pytest.fixture(scope="module")
def pair(tmp_path_factory, speech, voices, run):
    """The data directory `clean` of a man and a woman, and their `model`."""
    folder = tmp_path_factory.mktemp("pair")
    files = sorted(voices[1].glob("*.wav"))[2:], sorted((speech / "train").glob("*.wav"))
    talkers = {f"{n}-{file.stem}": (name, file) for n, name in enumerate(NAMES) for file in files[n]}
    (folder / "clean").mkdir()
    write_data_dir(folder / "clean", *({key: both[n] for key, both in talkers.items()} for n in (1, 0)))
    run("enrol", folder / "clean", folder / "model")
    return folder


@pytest.fixture(scope="module")
def parts(pair, speech, voices):
    """What each says in `pair`/mixed.wav. He speaks alone for a second, and she speaks last."""
    his = read_audio(sorted(voices[1].glob("*.wav"))[0])[0][: 4 * RATE]
    hers = np.concatenate([read_audio(file)[0] for file in sorted((speech / "test").glob("*.wav"))])[: 5 * RATE]
    parts = [fit_length(his * (0.05 / rms(his)), 6 * RATE), np.pad(hers, (RATE, 0))]
    write_audio(pair / "mixed.wav", sum(parts), RATE)
    return dict(zip(NAMES, parts, strict=True))


def gain(part, parts, output):
    return scale_invariant_sdr(part, output) - scale_invariant_sdr(part, sum(parts.values()))


def test_each_talker_comes_out_of_a_mixture_and_the_turns_say_when(pair, parts):
    found = cr.load(pair / "model").separate(sum(parts.values()), RATE)
    assert all(gain(parts[name], parts, found[name].samples) > 6 for name in NAMES)
    his, hers = (found[name].turns for name in NAMES)
    assert his[0].start < 0.5 and 3.5 < his[-1].end < 4.5
    assert 0.8 < hers[0].start < 1.5 and hers[-1].end > 5.5


def test_without_an_option_everybody_is_kept(pair, parts):
    output = cr.load(pair / "model").enhance(sum(parts.values()), RATE)
    assert all(output @ part / (part @ part) > 0.8 for part in parts.values())


def test_a_model_of_one_unnamed_talker_removes_everybody_else(enrolled, parts):
    output = cr.load(enrolled).enhance(sum(parts.values()), RATE, talker="anything")
    assert gain(parts["she/her"], parts, output) > 6


def test_every_interface_gives_the_same_audio(pair, parts, run, tmp_path):
    model, mixed = pair / "model", pair / "mixed.wav"
    run("enhance", model, mixed, tmp_path / "one.wav", "--talker", "she/her")
    run("enhance", model, mixed, tmp_path / "all.wav", "--separate")
    run("enhance", model, mixed, tmp_path / "folder", "--separate")
    python = pickle.loads(pickle.dumps(cr.load(model))).enhance(read_audio(mixed)[0], RATE, talker="she/her")
    folder = DataDir.load(tmp_path / "folder")
    assert folder.utt2spk == {"he-mixed": "he", "she/her-mixed": "she/her"}
    files = (read_audio(tmp_path / name)[0] for name in ("one.wav", "all-she%2Fher.wav"))
    for samples in (*files, folder.audio("she/her-mixed")[0]):
        np.testing.assert_allclose(samples, python, atol=1e-4)
    lines = (tmp_path / "all.rttm").read_text()
    assert lines == (tmp_path / "folder/hyp.rttm").read_text()
    rows = [line.split() for line in lines.splitlines()]
    assert {(len(row), *row[:3], row[7]) for row in rows} == {(10, "SPEAKER", "mixed", "1", name) for name in NAMES}


def test_a_pipe_keeps_one_talker(pair, parts, tmp_path):
    command = [sys.executable, "-m", "cr", "enhance", pair / "model", "-", tmp_path / "out.wav", "--talker", "he"]
    subprocess.run(command, input=(pair / "mixed.wav").read_bytes(), check=True)
    assert gain(parts["he"], parts, read_audio(tmp_path / "out.wav")[0]) > 6


def test_batches_add_up_and_a_broken_file_loses_no_other(pair, parts, run, tmp_path):
    for name in "ab":
        write_audio(tmp_path / name / f"{name}.wav", sum(parts.values())[: 2 * RATE], RATE)
    (tmp_path / "b/broken.wav").write_text("no audio")
    run("enhance", pair / "model", tmp_path / "a", tmp_path / "out", "--separate")
    assert "broken.wav" in run("enhance", pair / "model", tmp_path / "b", tmp_path / "out", "--separate", status=1)
    assert DataDir.load(tmp_path / "out").ids == ["he-a", "he-b", "she/her-a", "she/her-b"]
    assert {line.split()[1] for line in (tmp_path / "out/hyp.rttm").read_text().splitlines()} == {"a", "b"}


@pytest.mark.parametrize("length", [0, 1, 100, 700, RATE])
def test_silence_and_short_audio_keep_their_length_at_any_rate(pair, length):
    for found in cr.load(pair / "model").separate(np.zeros(length), 48000).values():
        assert len(found.samples) == length and not found.samples.any() and not found.turns


def test_a_higher_rate_gives_the_same_talker(pair, parts):
    output = cr.load(pair / "model").enhance(resample(sum(parts.values()), RATE, 44100), 44100, talker="he")
    assert gain(parts["he"], parts, resample(output, 44100, RATE)) > 6


def test_what_cannot_be_separated_is_refused(pair, parts, run, tmp_path):
    files = pair / "mixed.wav", tmp_path / "out.wav"
    assert "only he, she/her" in run("enhance", pair / "model", *files, "--talker", "they", status=1)
    assert "cr enrol" in run("enhance", *files, "--separate", status=1)
    assert "only one of" in run("enhance", pair / "model", *files, "--separate", "--talker", "he", status=2)
    assert not list(tmp_path.iterdir())


def test_training_on_several_talkers_gives_a_separator_that_only_its_network_uses(pair, parts, run, write_config):
    brief, model = "speeds=1 steps=1 batch-size=2 crop=20", pair / "trained"
    run("train", pair / "clean", model, "--config", write_config(pair / "a.conf", f"{brief} separator-steps=2"))
    mixed, system = sum(parts.values()), cr.load(model)
    assert own_separator(system.part)
    assert gain(parts["he"], parts, system.enhance(mixed, RATE, talker="he")) > 6
    run("train", pair / "clean", model, "--config", write_config(pair / "a.conf", brief))
    assert not own_separator(cr.load(model).part)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.booleans(), min_size=1, max_size=30), st.data())
def test_turns_do_not_depend_on_where_blocks_end(speaks, data):
    framing, cut, turns = Framing(), data.draw(st.integers(0, len(speaks))), []
    hop, speaks = framing.hop / framing.rate, np.array(speaks)
    for first, block in ((0, speaks[:cut]), (cut, speaks[cut:])):
        followed_by(turns, turns_of(block, framing, len(block) * hop), first * hop)
    np.testing.assert_allclose(turns, turns_of(speaks, framing, len(speaks) * hop))
    assert sum(end - start for start, end in turns) == pytest.approx(speaks.sum() * hop)
