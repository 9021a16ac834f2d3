import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from cr.cli import main
from cr.dsp.features import FbankOptions, fbank, features_of
from cr.io.archive import open_archive
from cr.io.audio import write_audio


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_corpus(rate):
    """A voiced sound in noise with an offset, digital silence, and files of about one frame and less."""
    time = np.arange(rate // 2 + 37) / rate
    voiced = sum(np.sin(2 * np.pi * 130 * k * time) / k for k in range(1, 25)) * np.sin(6 * time) / 5
    sound = voiced + np.random.default_rng(0).normal(0.01, 0.02, len(time))
    sounds = {
        "sound": sound,
        "silence": np.zeros(rate // 10),
        "frame": sound[: rate // 30],
        "tiny": sound[: rate // 110],
    }
    for key, samples in sounds.items():
        write_audio(f"{key}.wav", samples, rate)
    Path("wav.scp").write_text("".join(f"{key} {key}.wav\n" for key in sorted(sounds)))


def compute(arguments, status=0):
    result = CliRunner().invoke(main, ["compute-feats", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def assert_agree(ours, kaldis):
    ours, kaldis = open_archive(ours), open_archive(kaldis)
    assert list(ours) == list(kaldis) != []
    for key in kaldis:
        np.testing.assert_allclose(ours[key], kaldis[key], rtol=0, atol=1e-3, strict=True, err_msg=key)


@pytest.mark.kaldi
@pytest.mark.parametrize("kind", ["fbank", "mfcc"])
@pytest.mark.parametrize(
    ("rate", "options"),
    [
        *((rate, "") for rate in (8000, 16000, 22050, 48000)),
        *(
            (rate, "--frame-length=32 --frame-shift=16 --snip-edges=false --num-mel-bins=64")
            for rate in (8000, 16000, 48000)
        ),
        (16000, "--use-energy=true --energy-floor=1 --window-type=hamming --snip-edges=false"),
        (16000, "--use-energy=false --window-type=hanning --low-freq=40 --high-freq=-400 --allow-downsample=true"),
        (16000, "--window-type=rectangular --preemphasis-coefficient=0 --remove-dc-offset=false"),
    ],
)
def test_agrees_with_kaldi(kind, rate, options):
    write_corpus(rate)
    Path("conf").write_text("\n".join([f"--sample-frequency={rate}", "--dither=0", *options.split()]))
    subprocess.run([f"compute-{kind}-feats", "--config=conf", "scp:wav.scp", "ark:k"], check=True, capture_output=True)
    compute(f"--type {kind} --config conf scp:wav.scp ark:ours")
    assert_agree("ours", "k")


@pytest.mark.kaldi
def test_in_the_middle_of_a_kaldi_pipeline():
    write_corpus(16000)
    Path("segments").write_text("a sound 0.1 0.4\nb sound 0.2 -1\n")
    cut = "extract-segments scp:wav.scp segments ark:-"
    script = f"""{cut} | cr compute-feats --num-mel-bins=40 ark:- ark:- | copy-feats ark:- ark:piped
                 {cut} | compute-fbank-feats --dither=0 --num-mel-bins=40 ark:- ark:k"""
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], check=True, capture_output=True)
    compute("--num-mel-bins=40 --segments segments scp:wav.scp ark,t:ours")
    assert_agree("piped", "k")
    assert_agree("ours", "k")


@pytest.mark.parametrize("snip_edges", [True, False])
@pytest.mark.parametrize("length", [0, 100, 1600, 1999, 5000])
def test_stretches_give_the_same_features_as_the_whole(snip_edges, length, monkeypatch):
    monkeypatch.setattr("cr.dsp.features.FRAMES_AT_ONCE", 5)
    samples, options = np.random.default_rng(0).normal(0, 0.1, length), FbankOptions(snip_edges=snip_edges)
    np.testing.assert_allclose(features_of(samples, options), fbank(samples, options), atol=1e-5, strict=True)


def test_one_bad_file_is_named_and_the_rest_are_resampled_and_finished():
    write_corpus(8000)
    Path("frame.wav").write_text("not audio")
    assert "frame.wav" in compute("scp:wav.scp ark,scp:f.ark,f.scp", 1)
    assert [len(matrix) for matrix in open_archive("f.scp").values()] == [8, 48, 0]
    compute("scp,p:wav.scp ark:f.ark")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--num-mel-bin=3 scp:wav.scp ark:f", "unknown option"),
        ("--htk-compat=true scp:wav.scp ark:f", "can only be false"),
        ("--sample-frequency=1e308 scp:wav.scp ark:f", "--sample-frequency"),
        ("--frame-length=1e308 scp:wav.scp ark:f", "--frame-length"),
        ("--num-mel-bins=2 scp:wav.scp ark:f", "between 3 and 256"),
        ("scp:wav.scp", "two specifiers"),
        ("scp:gone.scp ark:f", "gone.scp"),
        ("scp:wav.scp ark,scp:f,wav.scp", "is an input"),
        ("scp:wav.scp ark:sound.wav", "is an input"),
    ],
)
def test_bad_arguments(arguments, cause):
    write_corpus(8000)
    output = compute(arguments, 1)
    assert cause in output and output.count("\n") == 1
    assert not Path("f").exists()
