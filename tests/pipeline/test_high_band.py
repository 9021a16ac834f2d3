"""A model of 48 kHz speech, which is real speech with a made-up band above 8 kHz."""

import shutil

import numpy as np
import pytest

import cr
from cr.dsp.framing import Framing
from cr.dsp.level import rms
from cr.dsp.resample import fit_length, resample
from cr.io.audio import read_audio, write_audio
from cr.synthesis.highband import bands_under, envelope, noise_under
from cr.systems.interface import Restored, System
from cr.systems.options import SystemOptions

FRAMING = Framing()


def widened(samples):
    """At 48 kHz, with the band from 4 to 8 kHz mirrored about 8 kHz and about 16 kHz."""
    upper = resample(samples - fit_length(resample(resample(samples, 16000, 8000), 8000, 16000), len(samples)), 1, 3)
    carrier = np.cos(2 * np.pi * np.arange(len(upper)) / 3).astype(np.float32)
    return resample(samples, 16000, 48000) + upper * carrier


def band(samples, low, high):
    """The part of 48 kHz audio between two frequencies."""
    hertz = np.fft.rfftfreq(len(samples), 1 / 48000)
    return np.fft.irfft(np.fft.rfft(samples) * ((hertz >= low) & (hertz < high)), len(samples))


def loudness(samples):
    """The dB of the made-up band in each 50 ms."""
    high = band(samples, 9000, 12000)[: len(samples) // 2400 * 2400]
    return 10 * np.log10((high.reshape(-1, 2400) ** 2).mean(1) + 1e-9)


@pytest.fixture(scope="module")
def wide(speech, signals, run):
    for number, samples in enumerate(signals(speech / "train")):
        write_audio(speech / "wide_train" / f"{number}.wav", widened(samples), 48000)
    run("enrol", speech / "wide_train", speech / "wide")
    return speech / "wide"


@pytest.fixture(scope="module")
def model(wide):
    return cr.load(wide)


@pytest.fixture(scope="module")
def clean(speech, signals):
    return widened(signals(speech / "test")[0])


@pytest.mark.parametrize(("width", "rate"), [(16000, 16000), (8000, 8000), (16000, 44100), (8000, 16000)])
def test_the_missing_band_is_made_and_the_given_one_is_kept(model, clean, width, rate):
    output = fit_length(model.enhance(resample(resample(clean, 48000, width), width, rate), rate, 48000), len(clean))
    assert np.corrcoef(loudness(output), loudness(clean))[0, 1] > 0.8
    assert abs(np.mean(loudness(output) - loudness(clean))) < 4
    assert rms(band(output - clean, 0, 0.45 * width)) < 0.03 * rms(clean)


def test_nothing_is_added_to_a_full_band_or_to_silence(model, clean):
    np.testing.assert_allclose(model.enhance(clean, 48000), clean, atol=1e-4)
    assert not model.enhance(np.zeros(16000), 16000, 48000).any()
    gap = model.enhance(np.pad(resample(clean, 48000, 16000), (0, 16000)), 16000, 48000)[-24000:]
    assert rms(gap) < 1e-5


def test_narrow_speech_in_noise_is_still_filtered(model, clean):
    narrow = resample(clean, 48000, 8000)
    noise = np.random.default_rng(0).normal(0, 0.03, len(narrow))
    assert rms(model.enhance(narrow + noise, 8000) - narrow) < 0.7 * rms(noise)


@pytest.mark.parametrize("length", [1, 130, 300, 700])
@pytest.mark.parametrize("rate", [8000, 22050, 48000])
def test_the_shortest_inputs_keep_their_length(model, clean, length, rate):
    output = model.enhance(clean[20000 : 20000 + length], rate, 48000)
    assert len(output) == round(length * 48000 / rate) and np.isfinite(output).all()


def test_files_and_stages_get_the_corpus_s_rate_unless_widening_is_off(wide, clean, run, write_config, tmp_path):
    write_audio(tmp_path / "in/a.wav", resample(clean, 48000, 16000), 16000)
    affinity, units, more, path = (f"ark:{tmp_path / name}" for name in "aump")
    run("enhance", wide, tmp_path / "in", tmp_path / "direct")
    run("compute-affinities", wide, tmp_path / "in", affinity, units, more)
    run("viterbi", wide, affinity, units, path)
    run("resynthesise", wide, tmp_path / "in", more, path, tmp_path / "staged")
    run("enhance", "--config", write_config(tmp_path / "conf", "widen=false"), wide, tmp_path / "in", tmp_path / "off")
    direct, staged, off = (read_audio(tmp_path / name / "wav/a.wav") for name in ("direct", "staged", "off"))
    assert (direct[1], staged[1], off[1]) == (48000, 48000, 16000)
    np.testing.assert_array_equal(direct[0], staged[0])


def test_narrower_speech_that_is_added_leaves_the_high_band_as_loud(wide, model, clean, speech, run, tmp_path):
    run("enrol", "--add", speech / "test", shutil.copytree(wide, tmp_path / "model"))
    narrow = resample(clean, 48000, 16000)
    before, after = (loudness(one.enhance(narrow, 16000, 48000)) for one in (model, cr.load(tmp_path / "model")))
    assert np.abs(before - after).mean() < 3


def test_a_system_that_gives_no_gain_for_the_upper_band_keeps_it_too(model, clean):
    class Half(System):
        train = load = lambda *_: None

        def restore(self, samples):
            return Restored(samples / 2)

    assert rms(Half(model.part, SystemOptions()).enhance(clean, 48000) - clean / 2) < 0.002 * rms(clean)


@pytest.mark.parametrize("rate", [22050, 44100, 48000])
def test_noise_has_the_envelope_that_it_was_asked_for(rate):
    count, bands = 125, bands_under(rate / 2)
    shape = np.tile(np.linspace(-16, -22, bands, dtype=np.float32), (count, 1))
    noise = noise_under(shape, FRAMING, np.full(count, 4000.0), rate, 2 * rate, 0)
    error = (envelope(noise, rate, FRAMING, count) - shape).mean(0)
    assert np.abs(error[bands_under(4250) :]).max() < 0.3 and error[: bands_under(3750)].max() < -8
