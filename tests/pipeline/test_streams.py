"""Restoring audio as it arrives, from Python and through pipes."""

import io
import os
import subprocess

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import cr
from cr.cli import main
from cr.dsp.level import rms
from cr.evaluate.signal_metrics import stoi
from cr.systems.interface import Restored, System
from cr.systems.options import SystemOptions


class Halving(System):
    def __init__(self):
        self.config = SystemOptions()
        self.framing, self.longest = self.config.framing, 0

    train = load = None

    def restore(self, samples):
        self.longest = max(self.longest, len(samples))
        return Restored(np.zeros_like(samples), np.full(1, 0.5))


def wav(samples, rate=16000, subtype="PCM_16"):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format="WAV")
    return file.getvalue()


def piped(content, *arguments):
    return CliRunner().invoke(main, ["enhance", *map(str, arguments)], content, catch_exceptions=False)


@pytest.mark.parametrize("seed", range(8))
def test_any_pieces_give_the_whole_recording_with_a_bounded_delay_and_block(seed):
    rng, system, taken, given = np.random.default_rng(seed), Halving(), 0, []
    rate = int(rng.choice([8000, 11025, 16000, 22050, 44100, 12345]))
    samples = rng.uniform(-0.5, 0.5, rng.integers(rate, 12 * rate)).astype(np.float32)

    def pieces():
        nonlocal taken
        while taken < len(samples):
            assert taken - sum(map(len, given)) < 1.45 * rate
            yield samples[taken : (taken := taken + rng.integers(rate // 50))]

    given.extend(block.samples for block in system.stream(pieces(), rate))
    np.testing.assert_allclose(np.concatenate(given), samples / 2, atol=1e-6)
    assert system.longest < 5 * 16000


def test_a_stream_is_restored_as_well_as_a_file(enrolled, speech, signals):
    clean, noisy = (np.concatenate(signals(speech / name)[:2]) for name in ("test", "noisy_test"))
    model = cr.load(enrolled)
    blocks = list(model.stream(np.array_split(noisy, 50), 16000))
    streamed, whole = np.concatenate([block.samples for block in blocks]), model.enhance(noisy, 16000)
    assert stoi(clean, streamed, extended=True) > stoi(clean, whole, extended=True) - 0.003
    assert rms(streamed - whole) < 0.1 * rms(whole)
    assert sum(len(block.track.path) for block in blocks) == pytest.approx(len(noisy) / 256, abs=1)


def test_audio_comes_out_of_a_pipe_before_the_input_ends(speech, signals):
    noisy = signals(speech / "noisy_test")[0][:24000]
    raw = (noisy * 32768).astype("<i2").tobytes()
    header = "sox -t raw -r 16000 -e signed -b 16 -c 1 - -t wav -"  # of unknown length, as from a microphone
    content = subprocess.run(header.split(), input=raw, capture_output=True, check=True).stdout
    with subprocess.Popen(["cr", "enhance", "-", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        os.write(process.stdin.fileno(), content)
        early = process.stdout.read(44 + 2 * 7680)
        process.stdin.close()
        output = early + process.stdout.read()
    assert process.returncode == 0
    decoded = subprocess.run(
        ["sox", "-t", "wav", "-", "-t", "f32", "-"], input=output, capture_output=True, check=True
    ).stdout
    wanted = np.concatenate([block.samples for block in cr.load().stream([noisy], 16000)])
    np.testing.assert_allclose(np.frombuffer(decoded, np.float32), wanted, atol=1e-4)


@pytest.mark.parametrize(("subtype", "depth"), [("PCM_24", "PCM_24"), ("FLOAT", "FLOAT"), ("ULAW", "PCM_16")])
def test_a_pipe_keeps_its_depth_and_gives_what_a_file_does(speech, signals, tmp_path, subtype, depth):
    noisy = signals(speech / "noisy_test")[0][:16000]
    (tmp_path / "in.wav").write_bytes(content := wav(np.column_stack([0 * noisy, noisy]), subtype=subtype))
    assert piped(content + b"LIST\4\0\0\0INFO", "--channel", 1, "-", tmp_path / "out.wav").exit_code == 0
    written = piped(None, "--channel", 1, tmp_path / "in.wav", "-").stdout_bytes
    assert soundfile.info(tmp_path / "out.wav").subtype == soundfile.info(io.BytesIO(written)).subtype == depth
    np.testing.assert_array_equal(soundfile.read(tmp_path / "out.wav")[0], soundfile.read(io.BytesIO(written))[0])
    assert int.from_bytes(written[40:44], "little") == len(written) - 44  # this output can seek, as a file can


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"fLaC" + bytes(40), "is not WAV"),
        (wav(np.zeros(900))[:30], "has no audio"),
        (wav(np.zeros(900))[:-100], "is truncated"),
        (wav(np.full(900, np.nan), subtype="FLOAT"), "NaN"),
        (wav(np.zeros(900), subtype="IMA_ADPCM"), "must be PCM"),
    ],
    ids=range(6),
)
def test_a_bad_pipe_is_named_and_leaves_no_file(tmp_path, content, cause):
    result = piped(content, "-", tmp_path / "out.wav")
    assert result.exit_code == 1
    assert "standard input" in result.stderr
    assert cause in result.stderr
    assert not list(tmp_path.iterdir())
