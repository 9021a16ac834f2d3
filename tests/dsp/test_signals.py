import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cr.dsp.features import FbankOptions, fbank
from cr.dsp.framing import Framing, convert_framing
from cr.dsp.level import relative, running_level
from cr.dsp.pitch import periodicity, pitch_marks, track_pitch
from cr.dsp.splice import splice
from cr.dsp.stft import istft, power, stft

OURS, KALDI = Framing(), Framing(16000, 400, 160, True)


def glide(low, high):
    hertz = np.linspace(low, high, 16000)
    phase = 2 * np.pi * np.cumsum(hertz) / 16000
    return sum(0.1 * np.cos(k * phase) / k for k in range(1, 12)).astype(np.float32), hertz, phase


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.sampled_from([OURS, KALDI, Framing(48000, 1536, 768)]), st.integers(4000, 9000))
def test_the_inverse_stft_gives_the_signal_back(framing, length):
    samples = np.random.default_rng(length).standard_normal(length, np.float32)
    inner = slice(framing.hop, -framing.window)
    np.testing.assert_allclose(istft(stft(samples, framing), framing, length)[inner], samples[inner], atol=1e-4)


def test_converting_a_framing_keeps_values_at_their_times():
    times = OURS.centres(60)[:, None].astype(np.float32)
    np.testing.assert_allclose(convert_framing(times, OURS, KALDI, 90)[:, 0], KALDI.centres(90), rtol=1e-5)


@pytest.mark.parametrize(("low", "high"), [(90, 110), (200, 380)])
def test_a_voice_is_periodic_and_noise_over_a_rumble_is_not(low, high):
    noise = np.random.default_rng(low).normal(0, 0.001, 16000) + 0.01 * np.sin(2 * np.pi * np.arange(16000) / 200)
    voice, pause = (periodicity(power(stft(x, OURS, "sine")), OURS) for x in (glide(low, high)[0] + noise, noise))
    assert np.median(voice) > 0.3 > pause.max()


@pytest.mark.parametrize(("low", "high"), [(75, 110), (140, 100), (200, 380)])
def test_pitch_and_marks_follow_a_glide(low, high):
    samples, hertz, phase = glide(low, high)
    pitch = track_pitch(samples, OURS)
    np.testing.assert_allclose(pitch[3:-3], hertz[OURS.centres(len(pitch))[3:-3]], rtol=0.02)
    marks = pitch_marks(samples, pitch, OURS)[5:-5]
    assert len(marks) == pytest.approx(hertz.mean() - 10, abs=2)
    assert np.cos(phase[marks]).min() > 0.9


def test_noise_and_silence_are_unvoiced():
    noise = np.random.default_rng(0).standard_normal(16000, np.float32)
    assert not track_pitch(noise, OURS).any()
    assert not track_pitch(0 * noise, OURS).any()


def test_pieces_that_keep_their_spacing_are_copied_untouched():
    audio, targets = np.random.default_rng(0).standard_normal(5000, np.float32), np.array([40, 200, 410, 900])
    np.testing.assert_array_equal(splice(audio, targets + 700, targets, np.ones(4), 1000), audio[700:1700])


def test_relative_features_do_not_depend_on_loudness():
    loud, quiet = (fbank(glide(100, 150)[0] * gain, FbankOptions()) for gain in (1, 0.01))
    loud, quiet = (relative(mel, running_level(mel, KALDI)) for mel in (loud, quiet))
    np.testing.assert_allclose(loud, quiet, atol=0.01)
