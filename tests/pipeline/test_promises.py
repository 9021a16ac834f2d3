"""What the default system promises, on real speech: with the base alone, enrolled, and briefly fine-tuned."""

import pickle

import numpy as np
import pytest

import cr
from cr.dsp.level import rms
from cr.dsp.resample import fit_length, resample
from cr.evaluate.signal_metrics import log_spectral_distance, stoi
from cr.io.archive import open_archive
from cr.io.audio import read_audio
from cr.io.text import read_table

PURE = {"refine": False, "fall_back": False}
with_a_dictionary = pytest.mark.parametrize("model", ["enrolled", "tuned"], indirect=True)


@pytest.fixture(scope="module", params=["base", "enrolled", "tuned"])
def model(request):
    return cr.load() if request.param == "base" else cr.load(request.getfixturevalue(request.param))


def estoi(clean, signal):
    return stoi(clean, signal, extended=True)


def mean(measure, clean, signals):
    return np.mean([measure(*pair) for pair in zip(clean, signals, strict=True)])


def above_8_khz(samples):
    """The RMS of 48 kHz audio there, past the resampler's transition."""
    spectrum = np.fft.rfft(samples * np.hanning(len(samples)))
    return np.linalg.norm(spectrum[len(spectrum) * 9 // 24 :]) / len(samples)


def wideband(samples):
    """At 48 kHz. The band from 4 to 8 kHz is repeated 8 kHz higher, where it comes and goes with the speech."""
    upper = samples - fit_length(resample(resample(samples, 16000, 8000), 8000, 16000), len(samples))
    whole, upper = (resample(signal, 16000, 48000) for signal in (samples, upper))
    return whole + upper * np.cos(2 * np.pi * np.arange(len(upper)) * 16000 / 48000).astype(np.float32)


def test_the_output_beats_the_input(model, speech, signals):
    clean, noisy = signals(speech / "test"), signals(speech / "noisy_test")
    outputs = model.enhance(noisy, 16000)
    assert mean(estoi, clean, outputs) > mean(estoi, clean, noisy) + 0.02
    assert mean(log_spectral_distance, clean, outputs) < 0.7 * mean(log_spectral_distance, clean, noisy)
    assert rms(np.concatenate(outputs)) == pytest.approx(rms(np.concatenate(clean)), rel=0.3)


@with_a_dictionary
def test_rumble_that_the_talkers_recordings_lack_is_not_taken_for_clean_speech(model, speech, signals):
    for clean in signals(speech / "test"):
        rumble = (0.4 * rms(clean) * np.sin(2 * np.pi * 25 * np.arange(len(clean)) / 16000)).astype(np.float32)
        assert model.enhance(clean + rumble, 16000) @ rumble < 0.3 * rumble @ rumble


def test_clean_speech_passes(model, speech, signals):
    for clean in signals(speech / "test"):
        assert rms(model.enhance(clean, 16000) - clean) < 0.03 * rms(clean)


def test_speech_just_after_far_louder_speech_is_kept(model, speech, signals):
    clean = signals(speech / "test")
    for loud in clean[1:]:
        quiet = 0.005 * clean[0][:16000]
        after = model.enhance(np.concatenate([loud, quiet, loud]), 16000)[len(loud) : -len(loud)]
        assert after @ quiet > 0.9 * quiet @ quiet


def test_noise_alone_is_turned_down(model):
    noise = np.random.default_rng(0).normal(0, 0.05, 32000)
    assert rms(model.enhance(noise, 16000)) < 0.2 * rms(noise)


def test_a_48_khz_input_keeps_its_upper_band_and_loses_the_noise_there(model, speech, signals):
    clean = wideband(signals(speech / "test")[0])
    assert above_8_khz(model.enhance(clean, 48000)) == pytest.approx(above_8_khz(clean), rel=0.2)
    noisy = clean + np.random.default_rng(0).normal(0, 0.01, len(clean))
    output = model.enhance(noisy, 48000)
    assert 0.3 * above_8_khz(clean) < above_8_khz(output) < 0.7 * above_8_khz(noisy)


@with_a_dictionary
def test_the_talker_is_recognised(model, speech, signals):
    paths = [model.restore(noisy).track.path for noisy in signals(speech / "noisy_test")]
    assert np.mean(np.concatenate(paths) >= 0) > 0.7


@with_a_dictionary
def test_another_talker_gets_no_units_and_is_denoised_as_by_the_base(model, speech, signals):
    for clean, noisy in zip(signals(speech / "other"), signals(speech / "noisy_other"), strict=True):
        track, output = model.restore(noisy).track, model.enhance(noisy, 16000)
        assert (track.path == -1).all()
        assert not track.share.any()
        assert estoi(clean, output) > estoi(clean, noisy) - 0.02
        assert log_spectral_distance(clean, output) < 0.8 * log_spectral_distance(clean, noisy)
        assert rms(output) == pytest.approx(rms(clean), rel=0.3)
        assert rms(output - cr.load().enhance(noisy, 16000)) < 0.05 * rms(clean)


def test_the_base_needs_no_model_in_the_program_or_in_a_pickle(speech, run, tmp_path):
    run("enhance", speech / "noisy_test/tt-weasels.wav", tmp_path / "out.flac")
    wanted = pickle.loads(pickle.dumps(cr.load())).enhance(*read_audio(speech / "noisy_test/tt-weasels.wav"))
    np.testing.assert_allclose(read_audio(tmp_path / "out.flac")[0], wanted, atol=1e-4)


def test_what_needs_a_dictionary_is_refused_without_one(enrolled, speech, run):
    with pytest.raises(cr.CrError, match="cr enrol"):
        cr.load(**PURE)
    assert "is a model" in run("enhance", enrolled, speech / "noisy_test", status=2)


def test_pure_concatenation_is_the_joined_units_alone(enrolled, speech, signals):
    model, noisy = cr.load(enrolled, **PURE), signals(speech / "noisy_test")[0]
    joined = model.joined(model.sides.analyse(noisy), model.search(*model.affinities(noisy)[:2]), len(noisy))
    np.testing.assert_allclose(model.enhance(noisy, 16000)[32:-32], joined[32:-32], atol=1e-4)


def test_pure_concatenation_takes_nothing_from_above_the_models_band(enrolled, speech, signals):
    clean = wideband(signals(speech / "test")[0])
    assert above_8_khz(cr.load(enrolled, **PURE).enhance(clean, 48000)) < 0.01 * above_8_khz(clean)


def test_the_filter_alone_is_the_base(enrolled, speech, signals):
    noisy = signals(speech / "noisy_test")[0]
    assert rms(cr.load(enrolled, units=False).enhance(noisy, 16000) - cr.load().enhance(noisy, 16000)) < 0.002


@pytest.mark.parametrize(
    ("source", "options", "least", "most"),
    [
        ("noisy_test", "", 0, 1),
        ("noisy_test", "units=false", 0, 0),
        ("noisy_test", "refine=false fall-back=false", 1, 1),
        ("noisy_other", "", 0, 0),
    ],
)
def test_each_frames_share_of_units_is_written(
    enrolled, speech, signals, run, write_config, tmp_path, source, options, least, most
):
    out, config = tmp_path / "out", write_config(tmp_path / "conf", options)
    run("enhance", enrolled, speech / source, out, "--config", config, "--nj", 1)
    shares, confidences = (dict(open_archive(out / f"{name}.ark")) for name in ("share", "confidence"))
    assert list(shares) == list(read_table(out / "share.scp")) == list(read_table(out / "wav.scp"))
    for (key, share), samples in zip(shares.items(), signals(out), strict=True):
        assert share.shape == confidences[key].shape == (round(len(samples) / 256),)
        assert least <= share.min() <= share.max() <= most
        assert 0 <= confidences[key].min() <= confidences[key].max() <= 1


def test_confidence_falls_as_the_noise_grows(model, speech, signals):
    clean = signals(speech / "test")[0]
    noise = np.random.default_rng(0).normal(0, rms(clean), len(clean)).astype(np.float32)
    mild, heavy = (model.restore(clean + gain * noise).track.confidence.mean() for gain in (0.1, 3))
    assert mild > heavy


def test_more_polish_leaves_less_noise(enrolled, speech, run, tmp_path):
    clean, left = read_audio(speech / "test/tt-weasels.wav")[0], []
    pauses = np.convolve(np.abs(clean), np.ones(1024), "same") < 1
    for polish in (0, 1):
        run("enhance", enrolled, speech / "noisy_test/tt-weasels.wav", tmp_path / "out.wav", "--polish", polish)
        left.append(rms(read_audio(tmp_path / "out.wav")[0][pauses]))
    assert left[1] < 0.8 * left[0]
