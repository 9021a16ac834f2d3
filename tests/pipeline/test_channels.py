"""Recordings of several channels, through the shipped base."""

import numpy as np
import pytest
import soundfile

import cr
from cr.degrade.rooms import reverberate, simulated_places
from cr.dsp.channels import shares
from cr.dsp.delay import estimate_delay
from cr.dsp.level import rms
from cr.dsp.resample import resample
from cr.io.audio import read_audio

RATE, LENGTH = 16000, 40000


@pytest.fixture(scope="module")
def base():
    return cr.load()


@pytest.fixture(scope="module")
def talkers(speech, signals):
    return [np.concatenate(signals(speech / name))[:LENGTH] for name in ("test", "other")]


def hiss(*shape, seed=0):
    return np.random.default_rng(seed).normal(0, 0.05, shape).astype(np.float32)


def beam(model, channels, rate=RATE):
    return np.concatenate([*model.mono([shares(np.float32(channels))], rate)])


def decibels(wanted, got):
    return 20 * np.log10(rms(wanted) / rms(got - wanted))


def arriving(samples, lag, channels):
    return np.column_stack([np.roll(samples, lag * number) for number in range(channels)])


@pytest.fixture(scope="module")
def ears(talkers):
    """A talker and a noise, at 0 dB in a room."""
    places = simulated_places(0, RATE)
    return reverberate(talkers[0], places[3]) + reverberate(hiss(LENGTH), places[7])


@pytest.mark.parametrize(("channels", "rate"), [(2, 8000), (2, RATE), (2, 48000), (8, RATE), (12, RATE)])
def test_noise_from_the_side_is_removed_and_the_speech_stays_in_place(base, talkers, channels, rate):
    voice = resample(talkers[0], RATE, rate)
    noisy = arriving(voice, 0, channels) + arriving(hiss(len(voice)), rate // 4000, channels)
    beamed = beam(base, noisy, rate)
    assert decibels(voice, beamed) > decibels(voice, noisy.mean(1)) + 5
    assert estimate_delay(beamed, voice, rate) == 0


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (1, 0, -1, 0), (1.6, 0.4)])
def test_channels_that_repeat_one_signal_give_the_mono_result(base, talkers, gains):
    noisy = talkers[0][:RATE] + hiss(RATE)
    np.testing.assert_allclose(base.enhance(np.outer(noisy, gains), RATE), base.enhance(noisy, RATE), atol=1e-5)


def test_a_dead_channel_may_hiss_faintly(base, talkers):
    noisy = talkers[0] + hiss(LENGTH)
    assert decibels(noisy, beam(base, np.column_stack([hiss(LENGTH, seed=1) / 1000, noisy]))) > 55


@pytest.mark.parametrize("leak", [0, 0.3])
@pytest.mark.parametrize("overlap", [False, True])
def test_two_talkers_are_both_kept(base, talkers, leak, overlap):
    turn = np.arange(LENGTH) < LENGTH // 2
    first, second = talkers[0] * (turn | overlap), talkers[1] * (~turn | overlap)
    channels = np.outer(first, [1, leak]) + np.outer(second, [leak, 1]) + hiss(LENGTH, 2) / 30
    gains = np.linalg.lstsq(np.column_stack([first, second]) * (1 + leak) / 2, beam(base, channels))[0]
    np.testing.assert_allclose(gains, 1, atol=0.1)


def test_clean_speech_that_moves_is_left_as_the_mean(base, talkers):
    pan = np.linspace(0, 1, LENGTH)
    assert decibels(talkers[0] / 2, beam(base, talkers[0][:, None] * np.column_stack([pan, 1 - pan]))) > 25


def test_clean_speech_at_two_microphones_is_exactly_the_mean(base, talkers):
    channels = arriving(talkers[0], 5, 2)
    np.testing.assert_array_equal(beam(base, channels), channels.mean(1))


@pytest.mark.parametrize("length", [0, 1, 100, RATE])
def test_silent_and_short_recordings_keep_their_length(base, length):
    silence = base.enhance(np.zeros((length, 2)), RATE)
    assert silence.shape == base.enhance(hiss(length, 2), RATE).shape == (length,) and not silence.any()


def test_the_command_the_stages_and_python_agree(enrolled, ears, run, tmp_path):
    folder, long = tmp_path / "in", np.tile(ears, (4, 1))
    folder.mkdir()
    soundfile.write(folder / "a.wav", long, RATE, "FLOAT")
    affinity, units, more, path = (f"ark:{tmp_path}/{name}.ark" for name in ("affinity", "units", "more", "path"))
    run("compute-affinities", enrolled, folder, affinity, units, more)
    run("viterbi", enrolled, affinity, units, path)
    run("resynthesise", enrolled, folder, more, path, tmp_path / "staged")
    run("enhance", enrolled, folder, tmp_path / "direct", "--nj", 1)
    expected = cr.load(enrolled).enhance(long.T, RATE)
    for name in ("staged", "direct"):
        np.testing.assert_allclose(read_audio(tmp_path / name / "wav/a.wav")[0], expected, atol=1e-5)


def test_options_choose_a_channel_the_mean_or_the_beam(base, ears, run, tmp_path):
    given, out = tmp_path / "in.wav", tmp_path / "out.wav"
    soundfile.write(given, ears, RATE, "FLOAT")
    for option, expected in {
        "--channel=1": base.enhance(ears[:, 1], RATE),
        "--mean": base.enhance(ears.mean(1), RATE),
        "--beamform-only": beam(base, ears),
    }.items():
        run("enhance", given, out, option)
        np.testing.assert_allclose(read_audio(out)[0], expected, atol=1e-5)
    assert rms(beam(base, ears)) < 0.9 * rms(ears.mean(1))
    assert "has no channel 2" in run("enhance", given, out, "--channel=2", status=1)
    assert "only one of" in run("enhance", given, out, "--channel=0", "--mean", status=2)


def test_too_many_channels_are_refused_unless_averaged(run, tmp_path):
    soundfile.write(tmp_path / "in.wav", hiss(100, 65), RATE)
    assert "has 65 channels; at most 64" in run("enhance", tmp_path / "in.wav", tmp_path / "out.wav", status=1)
    assert not (tmp_path / "out.wav").exists()
    run("enhance", tmp_path / "in.wav", tmp_path / "out.wav", "--mean")


def test_a_channel_cannot_contradict_segments(ears, run, tmp_path):
    soundfile.write(tmp_path / "a.wav", ears, RATE)
    (data := tmp_path / "data").mkdir()
    (data / "wav.scp").write_text(f"a {tmp_path}/a.wav\n")
    (data / "segments").write_text("a-1 a 0 1 0\n")
    assert "is on channel 0, not 1" in run("enhance", data, tmp_path / "out", "--channel=1", "--nj=1", status=1)
