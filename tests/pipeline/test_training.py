"""`cr train` with the default system, and the batches that it learns from."""

import shutil

import numpy as np
import pytest

import cr
from cr.dsp.framing import Framing
from cr.dsp.level import rms
from cr.io.audio import read_audio, write_audio
from cr.io.datadir import DataDir
from cr.pipeline.degrade import degrade_for_training
from cr.systems.interface import TrainingData
from cr.systems.twin.batches import Sampler
from cr.systems.twin.material import Material
from cr.systems.twin.options import TwinOptions
from cr.systems.twin.speech import load_speech

FEW = "speeds=1 batch-size=2 crop=32"


@pytest.fixture
def few(vowels, write_config, tmp_path):
    """Makes an option file for a few small steps, on damage that is quick to make."""
    (mixture := tmp_path / "mixture").write_text("noisy 1 generated_noise:snr=0..9\n")
    return lambda options: write_config(tmp_path / "conf", f"{FEW} mixture={mixture} {options}")


def given_pieces(clean, degraded, config, folder):
    damager = Material(TrainingData(DataDir.load(clean), degraded=[degraded]), config, folder / "model").damager
    drawn = (damager.given_piece(60, np.random.default_rng(seed)) for seed in range(40))
    pieces = [piece for piece in drawn if piece]
    assert 10 < len(pieces) < 30
    return damager.speech, pieces


def test_another_rate_trains_from_scratch_with_no_text(vowels, run, few, caplog, tmp_path):
    folder, config = vowels / "noisy/wav", few("sample-frequency=24000 steps=3 refiner-steps=2 channels=16")
    run("train", folder, tmp_path / "model", "--config", config, "--degraded", vowels / "noisy")
    assert "starts from scratch" in caplog.text
    assert "seems noisy" in caplog.text
    run("enhance", tmp_path / "model", folder, tmp_path / "out")
    output, rate = read_audio(tmp_path / "out/wav/s1_000.wav")
    assert (len(output), rate) == (round(1.5 * len(read_audio(folder / "s1_000.wav")[0])), 24000)
    assert output.any()
    assert not (tmp_path / "out/hyp.txt").exists()


def test_fine_tuning_starts_from_the_given_network(work, run, few, signals, tmp_path):
    run("train", work / "test/s1_000.wav", tmp_path / "model", "--config", few("steps=1"), "--init", work / "model")
    noisy = signals(work / "noisy")[0]
    new, given, base = (cr.load(m).sides.analyse(noisy).mel for m in (tmp_path / "model", work / "model", None))
    assert 0 < np.abs(new - given).mean() < 0.2 * np.abs(new - base).mean()


@pytest.mark.parametrize(("options", "cause"), [("channels=16", "other --channels"), ("from-scratch=true", "scratch")])
def test_a_start_that_cannot_be_used_is_refused(vowels, enrolled, run, few, tmp_path, options, cause):
    arguments = vowels / "test/s1_000.wav", tmp_path / "model", "--config", few(options), "--init", enrolled
    assert cause in run("train", *arguments, status=1)


@pytest.mark.parametrize("steps", [2, 12])
def test_training_that_diverges_fails_and_leaves_the_old_model(vowels, enrolled, run, few, content, tmp_path, steps):
    model, config = shutil.copytree(enrolled, tmp_path / "model"), few(f"learning-rate=50 steps={steps}")
    assert "diverged" in run("train", vowels / "test/s1_000.wav", model, "--config", config, status=1)
    assert content(model) == content(enrolled)
    assert np.float32(1e-38) / np.float32(4) > 0, "training left the CPU rounding tiny numbers to zero"


@pytest.mark.parametrize("snip_edges", [False, True])
def test_recordings_are_lined_up_with_their_targets(speech, signals, tmp_path, snip_edges):
    rng = np.random.default_rng(0)
    for key, clean in zip(DataDir.load(speech / "test").ids, signals(speech / "test"), strict=True):
        late = 0.4 * np.pad(clean, rng.integers(200, 2000, 2))
        write_audio(tmp_path / f"real/{key}.wav", late + rng.normal(0, 0.001, len(late)), 16000)
    _, pieces = given_pieces(speech / "test", tmp_path / "real", TwinOptions(snip_edges=snip_edges), tmp_path)
    for piece in pieces:
        assert rms(piece.damaged - piece.target) < 0.2 * rms(piece.target)


@pytest.mark.parametrize("snip_edges", [False, True])
@pytest.mark.parametrize("long", [False, True])
def test_stored_copies_are_lined_up_with_their_targets_and_frames(speech, signals, tmp_path, long, snip_edges):
    (mixture := tmp_path / "mixture").write_text("quieter 1 gain:db=-9\n")
    config = TwinOptions(speeds="0.92,1", copies=1, mixture=str(mixture), snip_edges=snip_edges)
    write_audio(tmp_path / "in/a.wav", np.concatenate(signals(speech / "test") * (7 if long else 1)), 16000)
    degrade_for_training(tmp_path / "in", tmp_path / "mixed", config, None, None)
    assert bool(DataDir.load(tmp_path / "mixed").table("utt2start")) == long
    laid_out, pieces = given_pieces(tmp_path / "in", tmp_path / "mixed", config, tmp_path)
    for piece in pieces:
        assert rms(piece.damaged - piece.target) < 0.05 * rms(piece.target)
        assert np.corrcoef(piece.target.reshape(60, -1).std(1), laid_out.audio[piece.rows].std(1))[0, 1] > 0.9


def test_frames_of_an_even_length_and_an_odd_shift_keep_the_speech(speech, tmp_path):
    clean = DataDir.load(speech / "test/dir-nomore.wav")
    laid_out = load_speech(clean, Framing(44100, 1102, 441), {}, tmp_path)
    wanted = laid_out.gains["dir-nomore"] * clean.audio("dir-nomore", 44100)[0]
    np.testing.assert_allclose(laid_out.samples(slice(200)), wanted[: 200 * 441], atol=1e-4)


def test_a_batch_is_the_same_whatever_was_drawn_before_it(speech, tmp_path):
    """A resumed run has none of the rooms and coded pieces that an unbroken one has kept."""
    (mixture := tmp_path / "mixture").write_text(
        "coded 3 opus:bitrate=6000,loss=0.2\nroom 1 simulated_room\nnoisy 1 babble noise\nstranger 1 other_voice\n"
    )
    config, data = TwinOptions(mixture=str(mixture)), TrainingData(DataDir.load(speech / "test"))

    def batches(steps):
        sampler = Sampler(Material(data, config, tmp_path / "model").damager, config, 6, 16, 0)
        return [sampler.draw(np.random.default_rng([0, step]), step) for step in steps]

    unbroken = batches(range(4))
    np.testing.assert_equal(batches(range(2, 4)), unbroken[2:])
    assert not np.array_equal(unbroken[2].damaged, unbroken[3].damaged)


@pytest.mark.parametrize(("codec", "least", "share"), [(1, 0, 0.1), (1, 0.5, 0.5), (36, 0.5, 0.8), (0, 0.5, 0)])
def test_codecs_get_the_share_asked_for_if_the_mixture_has_any(speech, tmp_path, codec, least, share):
    (mixture := tmp_path / "mixture").write_text("clean 9 clean\n" + f"coded {codec} opus\n" * bool(codec))
    config, data = TwinOptions(mixture=str(mixture)), TrainingData(DataDir.load(speech / "test"))
    damager, rng = Material(data, config, tmp_path / "model").damager, np.random.default_rng(0)
    assert np.mean([not damager.any_piece(8, rng, least).in_phase for _ in range(200)]) == pytest.approx(
        share, abs=0.08
    )
