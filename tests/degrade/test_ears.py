import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from cr.cli import main
from cr.degrade.conditions import Sources, damage, parse_effect
from cr.degrade.parallel import line_up
from cr.dsp.delay import estimate_delay
from cr.dsp.level import rms
from cr.errors import CrError

RATE = 16000
SPEECH, HISS = np.random.default_rng(0).normal(0, 0.03, (2, 2 * RATE)).astype(np.float32)
LAGS = (-6, 0, 6)


def place(lag):
    response = np.zeros((40, 2), np.float32)
    response[[10, 10 + lag], [0, 1]] = 1, 0.4
    return response


def apply(chain, seed=0, apart=True):
    sources = Sources(RATE, noises=[HISS], binaural=[place(lag) for lag in LAGS])
    return damage(SPEECH, [parse_effect(word) for word in chain.split()], sources, np.random.default_rng(seed), apart)


def lag(ears):
    return estimate_delay(ears[:, 1], ears[:, 0], RATE)


@pytest.mark.parametrize("seed", range(8))
def test_noise_comes_from_another_direction_at_its_snr(seed):
    speech, noisy = apply("binaural_room", seed).samples, apply("binaural_room directional_noise:snr=3", seed)
    noise = noisy.samples - speech
    assert {lag(speech), lag(noise)} < set(LAGS) and lag(speech) != lag(noise)
    assert 20 * np.log10(rms(speech.mean(1)) / rms(noise.mean(1))) == pytest.approx(3, abs=0.01) == noisy.snr
    assert estimate_delay(speech.mean(1), SPEECH, RATE) == 0


def test_diffuse_noise_comes_from_every_direction():
    left, right = (apply("binaural_room diffuse_noise").samples - apply("binaural_room").samples).T
    assert all(np.corrcoef(np.roll(left, shift), right)[0, 1] > 0.15 for shift in LAGS)  # by chance, 0.01


def test_other_effects_treat_each_ear_alike():
    ears, changed = apply("binaural_room").samples, apply("binaural_room level gain:db=-20")
    np.testing.assert_allclose(changed.samples[:, 0] * ears[:, 1], changed.samples[:, 1] * ears[:, 0], atol=1e-8)
    assert changed.gain == pytest.approx(0.1) and rms(changed.samples) < 0.5 * rms(ears)


def test_training_and_the_mono_effect_get_the_mean():
    mean = apply("binaural_room diffuse_noise").samples.mean(1)
    np.testing.assert_array_equal(apply("binaural_room diffuse_noise", apart=False).samples, mean)
    np.testing.assert_array_equal(apply("binaural_room diffuse_noise mono").samples, mean)


def test_a_direction_needs_a_binaural_room():
    with pytest.raises(CrError, match="needs `binaural_room`"):
        apply("gain directional_noise")


def test_the_command_writes_both_ears_and_refuses_mono_responses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, samples in {"clean": SPEECH, "rirs": place(0)[:, 0]}.items():
        (tmp_path / name).mkdir()
        soundfile.write(f"{name}/a.wav", samples, RATE)
    (tmp_path / "conditions").write_text("ears binaural_room directional_noise\n")
    command = ["degrade", "conditions", "ears", "clean", "out"]
    assert CliRunner().invoke(main, command).exit_code == 0
    assert soundfile.read("out/wav/a.wav")[0].shape == (len(SPEECH), 2)
    refused = CliRunner().invoke(main, [*command, "--rirs", "rirs"])
    assert refused.exit_code == 1 and "rirs/a.wav: is silent or has one channel" in refused.output


@pytest.mark.parametrize("delay", [-300, 0, 700])
def test_a_recording_is_lined_up_as_a_whole(delay):
    ears = apply("binaural_room").samples
    moved = np.pad(ears, ((max(delay, 0), 50), (0, 0)))[max(-delay, 0) :]
    np.testing.assert_array_equal(line_up(moved, SPEECH, RATE)[300:], ears[300:])


def test_real_recordings_keep_their_ears_unless_they_are_damaged_further(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ears = apply("binaural_room").samples
    for name, samples in {"clean": SPEECH, "real": np.pad(ears, ((500, 90), (0, 0)))}.items():
        (tmp_path / name).mkdir()
        soundfile.write(f"{name}/a.wav", samples, RATE)
    (tmp_path / "conditions").write_text("both room noise\nquiet room noise gain:db=-20\n")
    command = "degrade conditions both clean both --also quiet quiet --recorded room,noise real"
    assert CliRunner().invoke(main, command.split()).exit_code == 0
    np.testing.assert_allclose(soundfile.read("both/wav/a.wav")[0], ears, atol=1e-4)
    np.testing.assert_allclose(soundfile.read("quiet/wav/a.wav")[0], ears.mean(1) / 10, atol=1e-4)
