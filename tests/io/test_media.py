"""Compressed audio, sound tracks, depths, polarity, and what is written under each suffix."""

import os
import resource
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import scipy.signal
import soundfile

from cr.dsp.channels import downmix
from cr.dsp.resample import resample
from cr.errors import CrError
from cr.io.audio import find_audio, open_audio, read_audio, write_audio
from cr.io.datadir import DataDir
from cr.io.encoding import FORMATS


@pytest.fixture
def noise(in_awkward_folder):
    """The samples of `a.wav` at 16 kHz: a second of noise, which shows any delay, and three of silence."""
    loud = scipy.signal.lfilter(*scipy.signal.butter(4, 0.1), np.random.default_rng(0).standard_normal(16123))
    soundfile.write("a.wav", np.pad(0.4 * loud, (0, 48000)), 16000)
    return read_audio("a.wav")[0]


def assert_same(name, expected, extra=0):
    """In step with `expected`, and longer only by `extra` samples of a codec's padding."""
    samples = resample(*read_audio(name), 16000)
    assert 0 <= len(samples) - len(expected) <= extra
    assert np.corrcoef(samples[: len(expected)], expected)[0, 1] > 0.97


def film(name, video, codec=None, samples=None):
    with av.open(name, "w") as container:
        pictures = container.add_stream(video, 25)
        pictures.codec_context.width = pictures.codec_context.height = 16
        sound = container.add_stream(codec, 16000, layout="stereo") if codec else None
        container.mux([*pictures.encode(av.VideoFrame(16, 16, "yuv420p")), *pictures.encode()])
        if sound:
            frame = av.AudioFrame.from_ndarray(np.stack([samples, samples]), "fltp", "stereo")
            frame.sample_rate, frame.pts = 16000, 0
            container.mux([*sound.encode(frame), *sound.encode()])


@pytest.mark.parametrize("quality", ["-4.2", "64"])
def test_an_mp3_without_a_header_is_read_whole_and_in_step(noise, sh, quality):
    sh(f"sox a.wav -C {quality} -t mp3 - | cat > a.mp3")
    assert_same("a.mp3", noise, extra=1152)


@pytest.mark.parametrize("suffix", ["mp3", "ogg", "opus"])
def test_joined_files_keep_every_part_in_step_whatever_its_rate(noise, sh, suffix):
    write_audio(f"one.{suffix}", noise, 16000)
    write_audio(f"two.{suffix}", resample(-noise, 16000, 48000), 48000)
    sh(f"cat one.{suffix} two.{suffix} one.{suffix} > all.{suffix}")
    assert read_audio(f"all.{suffix}")[1] == 16000
    assert_same(f"all.{suffix}", np.concatenate([noise, -noise, noise]))


def test_tags_between_joined_mp3s_are_passed_over(noise):
    write_audio("a.mp3", noise, 16000)
    tagged = b"ID3\3\0\0\0\0\1\0" + bytes(128) + Path("a.mp3").read_bytes() + b"TAG" + bytes(125)
    Path("two.mp3").write_bytes(2 * tagged)
    assert_same("two.mp3", np.tile(noise, 2))


def test_a_damaged_mp3_frame_keeps_the_rest_in_step(noise, sh, caplog):
    sh("sox a.wav -C 64 a.mp3")
    whole, content = read_audio("a.mp3")[0], bytearray(Path("a.mp3").read_bytes())
    content[5 * 288 + 4 : 5 * 288 + 13] = b"\xff" * 9
    Path("a.mp3").write_bytes(content)
    np.testing.assert_allclose(read_audio("a.mp3")[0][8000:], whole[8000:], atol=1e-4)
    assert "a damaged frame" in caplog.text


def test_sound_tracks_are_found_and_read(noise):
    film("b.mp4", "mpeg4", "aac", noise)
    film("c.webm", "libvpx", "libopus", noise)
    film("a.mov", "mpeg4")
    assert list(map(str, find_audio(".").values())) == ["a.wav", "b.mp4", "c.webm"]
    assert_same("b.mp4", noise)
    assert_same("c.webm", noise)
    with pytest.raises(CrError, match="a.mov: has no sound track"):
        read_audio("a.mov")


def test_amr_is_in_step(noise, sh):
    sh("sox a.wav -r 8k -C 7 -t amr-nb a.amr")
    narrow = resample(noise, 16000, 8000)
    assert abs(scipy.signal.correlate(read_audio("a.amr")[0], narrow).argmax() - len(narrow) + 1) <= 1


@pytest.mark.parametrize("suffix", ["mp3", "ogg", "m4a", "webm"])
def test_a_truncated_file_is_refused(noise, suffix):
    write_audio(path := Path(f"a.{suffix}"), np.tile(noise[:16000], 4), 16000)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(CrError, match=f"a.{suffix}: (is truncated|cannot be read)"):
        read_audio(path)


def test_a_playlist_opens_no_other_file(noise):
    Path("list.mp3").write_text("ffconcat version 1.0\nfile a.wav\n")
    with pytest.raises(CrError, match="list.mp3: cannot be read"):
        read_audio("list.mp3")


def test_compressed_audio_comes_through_a_pipe_and_in_segments(noise):
    write_audio("a.m4a", noise, 16000)
    Path("wav.scp").write_text("f a.m4a\np cat a.m4a |\n")
    Path("segments").write_text("a f 0.25 0.5\nb p 0.25 0.5\n")
    for key in "ab":
        np.testing.assert_array_equal(DataDir.load(".").audio(key)[0], read_audio("a.m4a")[0][4000:8000])


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_suffix_gets_its_own_format(noise, suffix):
    write_audio(name := f"b.{suffix}", resample(noise, 16000, 20000), 20000)
    names = {"wave": "wav", "rf64": "wav", "aif": "aiff", "sph": "nist", "oga": "ogg", "opus": "ogg", "mka": "matroska"}
    with av.open(name) as container:
        assert names.get(suffix, suffix) in container.format.name
    assert_same(name, noise, extra=1024 if suffix == "aac" else 1)
    write_audio(name, np.zeros(0), 16000)


@pytest.mark.parametrize("name", ["thesis.txt", "audio.npy", "notes", "link.wav"])
def test_other_files_are_not_turned_into_audio(noise, name):
    for other in ("thesis.txt", "audio.npy", "notes"):
        Path(other).write_text("mine")
    Path("link.wav").symlink_to("thesis.txt")
    with pytest.raises(CrError, match=name):
        write_audio(name, noise, 16000)
    assert Path(name).read_text() == "mine"


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3", "m4a", "opus"])
def test_a_disk_that_fills_at_the_last_byte_leaves_the_old_file(noise, suffix):
    write_audio(path := Path(f"b.{suffix}"), noise, 16000)
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) - 1, limits[1]))
    try:
        with pytest.raises(CrError, match=f"b.{suffix}: cannot write"):
            write_audio(path, noise, 16000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == old
    assert sorted(os.listdir()) == ["a.wav", path.name]


@pytest.mark.parametrize(
    ("name", "depth", "kept"),
    [("b.wav", "PCM_24", "PCM_24"), ("b.wav", "FLOAT", "FLOAT"), ("b.flac", "FLOAT", "PCM_24")],
)
def test_depth_is_kept(name, depth, kept):
    quiet = np.arange(-50, 50, dtype=np.float32) / 2**23
    write_audio(name, quiet, 16000, depth)
    with open_audio(name) as reader:
        assert reader.depth == kept
        np.testing.assert_array_equal(next(reader.blocks()), quiet)
    assert b"PEAK" not in Path(name).read_bytes()


def test_audio_past_full_scale_is_never_clipped(noise, caplog):
    loud = 8 * noise / np.abs(noise).max()
    write_audio("b.wav", loud, 16000, "FLOAT")
    np.testing.assert_array_equal(read_audio("b.wav")[0], loud)
    write_audio("b.flac", loud, 16000, "FLOAT")
    np.testing.assert_allclose(read_audio("b.flac")[0], loud / 8, atol=1e-6)
    assert "b.flac: turned down by 18.1 dB" in caplog.text


@pytest.mark.parametrize("gains", [(1, -1), (-1, 1), (0.5, -1), (1, 1), (1, 0), (1, -1, 1)])
def test_reversed_channels_add_up(noise, gains, monkeypatch):
    channels = 8 * np.outer(noise, gains) + 0.5  # an offset must not hide the reversal
    signs = np.where(np.multiply(gains, gains[0]) < 0, -1, 1)
    expected = (channels * signs).sum(1) / np.count_nonzero(gains)
    np.testing.assert_allclose(downmix(channels), expected, atol=1e-5)
    soundfile.write("b.wav", channels, 16000, "FLOAT")
    monkeypatch.setattr("cr.io.audio.BLOCK", 5000)
    np.testing.assert_allclose(read_audio("b.wav")[0], expected, atol=1e-5)


def test_unrelated_channels_are_averaged():
    channels = np.random.default_rng(0).standard_normal((9000, 4))
    np.testing.assert_allclose(downmix(channels), channels.mean(1), atol=1e-6)


@pytest.mark.parametrize("form", ["wav", "flac"])
def test_stereo_of_unknown_length_is_read_twice(noise, sh, form):
    sh(f"sox a.wav -c 2 -t raw - | sox -t raw -r 16k -e signed -b 16 -c 2 - -t {form} - | cat > streamed")
    np.testing.assert_array_equal(read_audio("streamed")[0], noise)


def test_wav_and_flac_do_not_load_ffmpeg(noise, sh):
    work = "write_audio('b.flac', *read_audio('a.wav')); write_audio('b.wav', *read_audio('b.flac'))"
    sh(f'"{sys.executable}" -c "import sys; from cr.io.audio import *; {work}; sys.exit(\'av\' in sys.modules)"')
