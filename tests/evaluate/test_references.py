"""Each metric against its definition, or against values that a reference implementation gave for these signals."""

from types import SimpleNamespace

import numpy as np
import pytest
import scipy.signal

from cr.errors import CrError
from cr.evaluate.composite import composite
from cr.evaluate.dnsmos import WINDOW, Dnsmos
from cr.evaluate.error_rates import error_rates
from cr.evaluate.signal_metrics import MEASURES, set_level
from cr.evaluate.speaker import VoiceEncoder
from cr.io.audio import read_audio


def damaged(speech, noise, pole):
    hiss = noise * np.random.default_rng(0).standard_normal(len(speech))
    return scipy.signal.lfilter([1 - pole], [1, -pole], speech + hiss).astype(np.float32)


@pytest.mark.parametrize(
    ("noise", "pole", "expected"),
    [(0.0005, 0, [4.4682, 5, 4.0408]), (0.002, 0.7, [3.4692, 3.5335, 3.0695]), (0.005, 0.9, [2.1637, 2.5429, 1.7482])],
)
def test_composite_measures_are_those_of_pysepm(novel, noise, pole, expected):
    """pysepm is a port of Loizou's MATLAB code, and is tested against it."""
    signal = damaged(novel[1], noise, pole)
    assert list(composite(novel[1], signal, MEASURES["pesq"](novel[1], signal)).values()) == pytest.approx(
        expected, abs=1e-3
    )


def test_digital_silence_within_speech_lowers_the_composite_measures(novel):
    gated = novel[1] * (np.arange(len(novel[1])) % 8000 < 6000)
    whole, scores = (composite(novel[1], signal, 3) for signal in (novel[1], gated))
    assert all(1 <= scores[name] < whole[name] for name in whole)


def test_stoi_is_that_of_a_port_of_the_matlab_code(novel):
    """The value is from the evaluation script of CMGAN, which shares no code with pystoi."""
    assert MEASURES["stoi"](novel[1], damaged(novel[1], 0.02, 0.7)) == pytest.approx(0.92061, abs=1e-4)


def test_si_sdr_is_its_closed_form(novel):
    signal = damaged(novel[1], 0.02, 0.7)
    shared = np.corrcoef(novel[1], signal)[0, 1] ** 2
    assert MEASURES["si_sdr"](novel[1], signal) == pytest.approx(10 * np.log10(shared / (1 - shared)), abs=1e-4)


def test_cer_is_the_edit_distance():
    assert error_rates("kitten", "sitting", "en")[0]["cer"] == pytest.approx(100 * 3 / 6)


def test_dnsmos_is_that_of_speechmos(novel):
    """The values are from `speechmos.dnsmos.run`, version 0.0.1.1."""
    samples = damaged(np.concatenate(novel)[:WINDOW], 0.01, 0)
    assert Dnsmos(1).rate([samples]) == pytest.approx(
        {"ovrl": 2.1752, "sig": 3.4457, "bak": 2.1398, "p808": 2.8107}, abs=1e-3
    )


def test_speaker_similarity_is_resemblyzers(novel, voices):
    """The values are from `embed_utterance(preprocess_wav(signal))`, version 0.1.4."""
    woman = set_level(read_audio(voices[0] / "vm-intro.g722")[0])
    first, *others = VoiceEncoder().embed([novel[1], novel[2], woman, damaged(novel[1][:20000], 0.02, 0)])
    assert [other @ first for other in others] == pytest.approx([0.82909, 0.52712, 0.70469], abs=1e-4)


def test_other_speaker_weights_are_never_unpickled(tmp_path, monkeypatch):
    (weights := tmp_path / "pretrained.pt").write_bytes(b"cos\nmkdir\n(V%s/ran\ntR." % bytes(tmp_path))
    package = SimpleNamespace(version="changed", locate_file=lambda _: weights)
    monkeypatch.setattr("cr.evaluate.conversion.distribution", lambda _: package)
    with pytest.raises(CrError, match="pretrained.pt: is not the file"):
        VoiceEncoder()
    assert not (tmp_path / "ran").exists()
