import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import cr
from cr.dsp.features import FbankOptions, fbank
from cr.dsp.level import rms
from cr.dsp.resample import resample
from cr.errors import CrError
from cr.io.archive import open_archive
from cr.io.audio import write_audio
from cr.io.text import read_table
from cr.nn.export import EVEN_FRAMES, export_graph
from cr.nn.runtime import Network, load_weights
from cr.systems.blocks import BLOCK, SHORTEST_TAIL
from cr.systems.twin.network import Heads
from cr.systems.twin.spectra import hear
from cr.systems.twin.training import damaged_side_on


@pytest.fixture(scope="module")
def model(work):
    return cr.load(work / "model")


def distance(signal, clean):
    ours, theirs = (np.maximum(fbank(x, FbankOptions()), 11) for x in (signal, clean))
    return np.abs(ours - theirs).mean()


@pytest.fixture(scope="module")
def mean_distance(vowels, signals):
    clean = signals(vowels / "test")
    return lambda outputs: np.mean([distance(*pair) for pair in zip(outputs, clean, strict=True)])


def test_the_output_is_nearer_to_the_clean_speech_than_the_input(work, restored, signals, mean_distance):
    assert mean_distance(signals(restored)) < 0.5 * mean_distance(signals(work / "noisy"))


def test_the_path_gives_words_pitch_talker_and_confidence(work, restored):
    truth, heard = read_table(work / "test/text"), read_table(restored / "hyp.txt")
    assert sum(heard[key] == words for key, words in truth.items()) >= 4
    assert set(read_table(restored / "utt2talker").values()) == {"s1"}
    pitch = np.concatenate(list(open_archive(restored / "pitch.scp").values()))
    assert np.median(pitch[pitch > 0]) == pytest.approx(119, abs=12)
    assert all(0 < float(value) <= 1 for value in read_table(restored / "utt2confidence").values())


def test_a_word_outside_the_vocabulary_is_not_rebuilt_as_one_inside(model, speak):
    rng, believed = np.random.default_rng(0), {}
    for middle in ("eo", "oaiao"):
        samples, times = speak(["sa", middle, "use"], rng)
        trust = model.shortlist(model.sides.analyse(samples + rng.normal(0, 0.02, len(samples)).astype("f"))).trust
        believed[middle] = np.mean(trust[round(times[1].start * 62.5) : round(times[1].end * 62.5)] > 0)
    assert believed["eo"] > 0.8
    assert believed["oaiao"] < 0.5


def test_python_gives_the_audio_of_the_program(work, restored, model, signals):
    for damaged, written in zip(signals(work / "noisy"), signals(restored), strict=True):
        np.testing.assert_allclose(model.enhance(damaged, 16000), written, atol=1e-4)


def test_the_stage_programs_give_the_same_audio_for_a_long_recording_too(work, run, tmp_path, signals):
    noisy = signals(work / "noisy")
    write_audio(tmp_path / "in/long.wav", resample(np.concatenate(noisy * 6), 16000, 22050), 22050)
    write_audio(tmp_path / "in/short.wav", noisy[0], 16000)
    write_audio(tmp_path / "in/tiny.wav", noisy[0][:20], 16000)
    model, audio = work / "model", tmp_path / "in"
    affinity, units, predictions, path = (f"ark:{tmp_path}/{name}.ark" for name in "aupv")
    run("compute-affinities", model, audio, affinity, units, predictions)
    run("viterbi", model, affinity, units, path, "--predictions", predictions)
    run("resynthesise", model, audio, predictions, path, tmp_path / "staged")
    run("enhance", model, audio, tmp_path / "direct")
    assert np.count_nonzero(open_archive(tmp_path / "p.ark")["long"][:, 0]) == 2
    for staged, direct in zip(signals(tmp_path / "staged"), signals(tmp_path / "direct"), strict=True):
        np.testing.assert_allclose(staged, direct, atol=1e-4)
    for name in ("share", "confidence", "pitch"):
        staged, direct = (open_archive(tmp_path / f"{way}/{name}.ark")["long"] for way in ("staged", "direct"))
        np.testing.assert_allclose(staged, direct, atol=1e-3)


def test_dense_affinities_hold_the_shortlist(work, model, signals):
    noisy = signals(work / "noisy")[0]
    (affinity, units, _), (dense, _, _) = model.affinities(noisy), model.affinities(noisy, dense=True)
    assert dense.shape[1] == len(model.dictionary)
    np.testing.assert_allclose(np.take_along_axis(dense, units, 1), affinity, atol=1e-5)


def test_a_long_recording_is_cut_in_pauses_and_follows_level_changes(work, model, signals):
    gains = np.repeat([1, 0.05], 4)
    noisy, clean = (np.concatenate([np.concatenate(signals(work / n)) * g for g in gains]) for n in ("noisy", "test"))
    lengths = [len(block) for block in model.blocks(np.array_split(noisy, 7), 16000)]
    assert len(lengths) > 1
    assert max(lengths) <= (BLOCK + SHORTEST_TAIL) * 16000
    assert rms(clean[lengths[0] - 160 : lengths[0] + 160]) < 0.1 * rms(clean)
    loud, quiet = map(rms, np.array_split(model.enhance(noisy, 16000), 2))
    assert quiet / loud == pytest.approx(0.05, rel=0.25)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 3000), st.sampled_from([8000, 16000, 44100]), st.sampled_from([0, 1e-6, 0.1, 1]))
def test_any_short_input_gives_finite_output_of_its_length(model, length, rate, level):
    samples = level * np.random.default_rng(length).uniform(-1, 1, length)
    output = model.enhance(samples, rate)
    assert output.shape == (length,)
    assert np.abs(output).max(initial=0) <= (1 if level else 0)


def test_integers_and_stereo_are_understood(work, model, signals):
    samples = signals(work / "noisy")[0]
    stereo = np.round(np.column_stack([samples, samples]) * 32768).astype(np.int16)
    np.testing.assert_allclose(model.enhance(stereo, 16000), model.enhance(samples, 16000), atol=1e-4)


@pytest.mark.parametrize(
    ("samples", "rate"), [([0, np.nan], 16000), (np.zeros((99, 999)), 16000), ([0.0], 0), ("a", 8000)]
)
def test_bad_samples_are_refused(model, samples, rate):
    with pytest.raises(CrError):
        model.enhance(samples, rate)


@pytest.mark.parametrize("kind", ["mask", "mapping"])
def test_baselines_reduce_the_damage(vowels, run, write_config, tmp_path, kind, signals, mean_distance):
    options = "speeds=1 copies=12 steps=350 channels=32 batch-size=12 crop=48 num-mel-bins=40"
    config = ("--config", write_config(tmp_path / "conf", options))
    run("degrade-train", vowels / "train", tmp_path / "mixed", *config, "--nj", "2")
    run("train-baseline", "--kind", kind, vowels / "train", tmp_path / "mixed", tmp_path / kind, *config)
    outputs = [cr.load(tmp_path / kind).enhance(samples, 16000) for samples in signals(vowels / "noisy")]
    assert mean_distance(outputs) < 0.6 * mean_distance(signals(vowels / "noisy"))


def test_the_network_for_a_gpu_agrees_with_the_exported_one(work, model, signals):
    planes = hear(signals(work / "noisy")[0], model.config).planes[:51]
    side = damaged_side_on("cpu", model.part)
    graph = export_graph(side.module, {"spectra": torch.ones(1, 32, 257, 2)}, Heads._fields, EVEN_FRAMES)
    in_floats = Network(graph, load_weights(model.sides.weights, "damaged."))
    for ours, exact, coarse in zip(side(planes), in_floats(planes), model.sides.damaged(planes), strict=True):
        np.testing.assert_allclose(ours, exact, rtol=1e-3, atol=1e-3)
        assert np.linalg.norm(ours - coarse) < 0.05 * np.linalg.norm(ours)  # the model's own trunk has 8 bits
