import subprocess

import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

from cr.evaluate.alignment import Alignment, find_delay
from cr.io.audio import read_audio, write_audio


def noisy(speech, rng, snr=-6):
    return speech + rng.standard_normal(len(speech)) * speech.std() * 10 ** (-snr / 20)


def reverberant(speech, rng):
    """A room in which one reflection is stronger than the direct sound."""
    response = 0.1 * rng.standard_normal(8000) * np.exp(-np.arange(8000) / 1200)
    response[[0, rng.integers(40, 600)]] = 1, 1.5
    return scipy.signal.fftconvolve(speech, response)[: len(speech)]


def whispered(speech, rng):
    """The same spectrum over time, and another waveform, as from a vocoder."""
    spectrum = scipy.signal.stft(speech, nperseg=256)[2]
    return scipy.signal.istft(spectrum * np.exp(2j * np.pi * rng.random(spectrum.shape)))[1][: len(speech)]


def spliced(speech, rng):
    """Pieces of 100 ms, each up to 10 ms out of place, as from unit selection."""
    offsets = np.repeat(rng.integers(-160, 160, len(speech) // 1600 + 1), 1600)[: len(speech)]
    return speech.take(np.arange(len(speech)) + offsets, mode="clip")


@pytest.mark.parametrize("damage", [noisy, reverberant, whispered, spliced, lambda x, rng: rng.random(len(x)) - 0.5])
def test_aligned_audio_is_not_moved(novel, damage):
    rng = np.random.default_rng(0)
    for speech in (x[8000:][:length] for x in novel for length in (6000, 16000, 40000)):
        assert find_delay(damage(speech, rng), speech) == 0


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(16, 8000), st.booleans(), st.sampled_from([1, -0.1]))
def test_any_delay_is_found_to_the_sample(novel, delay, early, gain):
    speech = novel[1]
    output = gain * noisy(speech, np.random.default_rng(0), 15)
    assert find_delay(output[delay:] if early else np.pad(output, (delay, 0)), speech) == (-delay if early else delay)


@pytest.mark.parametrize(("damage", "doubt"), [(noisy, 0), (whispered, 160), (spliced, 160), (reverberant, 600)])
def test_a_delay_is_found_under_heavy_damage(novel, damage, doubt):
    rng = np.random.default_rng(0)
    for speech in novel:
        assert abs(find_delay(np.pad(damage(speech, rng), (2345, 0)), speech) - 2345) <= doubt


def test_sox_noisered_is_short_and_not_late(novel, tmp_path):
    write_audio(tmp_path / "in.wav", noisy(novel[1], np.random.default_rng(0), 10), 16000)
    for arguments in ("-n trim 0 0.15 noiseprof profile", "out.wav noisered profile 0.2"):
        subprocess.run(["sox", "in.wav", *arguments.split()], cwd=tmp_path, check=True)
    output, _ = read_audio(tmp_path / "out.wav")
    assert len(output) < len(novel[1]) - 512 and find_delay(output, novel[1]) == 0
    assert Alignment(0, len(output), len(novel[1])).obstacle is None


@pytest.mark.parametrize(
    ("delay", "length", "cause"),
    [(16001, 64001, "1.00 s late"), (0, 39999, "lacks 0.50 s"), (-9000, 48000, "lacks 0.56 s"), (0, 64001, "is cut")],
)
def test_the_limits(delay, length, cause):
    assert cause in Alignment(delay, length, 48000).obstacle
    assert Alignment(16000, 80000, 48000).obstacle is Alignment(0, 40000, 48000).obstacle is None
