"""Audio files. Samples are float32, mono unless said otherwise, with full scale at 1.

libsndfile reads WAV, FLAC and their like where they lie. FFmpeg decodes anything else into a temporary file first.
"""

import io
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import soundfile

from cr.dsp.channels import MOST_CHANNELS, downmix_weights
from cr.errors import CrError
from cr.io.atomic import atomic_file
from cr.io.encoding import FORMATS, AudioWriter
from cr.io.failures import name_some

log = logging.getLogger(__name__)

VIDEO = {"mp4", "m4v", "mov", "3gp", "3gpp", "3g2", "webm", "mkv", "avi", "wmv", "mpg", "mpeg", "mts", "flv", "ogv"}
AUDIO = {*FORMATS, "m4b", "weba", "amr", "awb", "wma", "mp2", "ac3", "spx", "ape", "wv", "aifc", "g722", "wv1", "wv2"}
MISREAD = (b"ID3", b"\xff", b"OggS")  # how MP3 and Ogg begin, of which libsndfile may read only a part
DEPTHS = {"PCM_24": "PCM_24", "PCM_32": "PCM_32", "FLOAT": "FLOAT", "DOUBLE": "FLOAT"}
MIN_RATE, MAX_RATE = 1000, 768000
MAX_AMPLITUDE = 1e6
BLOCK = 1 << 18  # values read at once
STREAMED = 0x7FFF0000  # programs that write to a pipe put a length above this, or 0, in a WAV header


class _Sound(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Stops soundfile from seeking after each read, which fails on FLAC of unknown length."""
        return False


def _reason(error: soundfile.LibsndfileError) -> str:
    return error.error_string.removeprefix("Error : ").rstrip(".")


def checked_rate(rate: int, name: Path | str) -> int:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise CrError(f"{name}: a sample rate of {rate} Hz is outside {MIN_RATE} to {MAX_RATE}")
    return rate


def checked_samples(samples: np.ndarray, name: Path | str) -> np.ndarray:
    if not np.abs(samples).max(initial=0) < MAX_AMPLITUDE:
        raise CrError(f"{name}: holds NaN, infinite or absurdly large samples")
    return samples


def check_channels(channels: int, channel: int | None, apart: bool, name: Path | str) -> None:
    """Raise unless the one `channel` exists or, without one, all are few enough to be kept `apart`."""
    if channel is not None and channel >= channels:
        raise CrError(f"{name}: has no channel {channel} (they are counted from 0)")
    if channel is None and apart and channels > MOST_CHANNELS:
        raise CrError(f"{name}: has {channels} channels; at most {MOST_CHANNELS} are restored together")


def _open_sound(stack: ExitStack, file: IO[bytes]) -> _Sound:
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return stack.enter_context(_Sound(os.dup(file.fileno())))


class Spool(NamedTuple):
    """A nameless temporary file of audio. If it was decoded from another file, `depth` is that file's."""

    file: IO[bytes]
    depth: str = ""


class AudioReader:
    """Reads any stretch of an open, seekable audio file. Messages call it `name`."""

    def __init__(self, stack: ExitStack, file: IO[bytes], name: Path | str, spool: Spool | None = None) -> None:
        self.name = name
        sound = _open_sound(stack, file)
        if sound.format.startswith("WAV") and sound.frames == 0:
            sound = _open_sound(stack, self._with_open_length(stack, file))
        self.sound, self._moved = sound, False
        self.apart = False  # whether `blocks` keeps several channels apart, as `cr.dsp.channels.shares` does
        self.rate = checked_rate(sound.samplerate, name)
        self.depth: str = (spool and spool.depth) or DEPTHS.get(sound.subtype, "PCM_16")
        short = re.search(r"^data : (\d+) \(should be (\d+)\)", sound.extra_info, re.MULTILINE)
        if not spool and short and int(short[2]) + 64 < int(short[1]) < STREAMED:
            raise CrError(f"{name}: is truncated: it holds {short[2]} of {short[1]} bytes of audio")

    @staticmethod
    def _with_open_length(stack: ExitStack, file: IO[bytes]) -> IO[bytes]:
        """A copy of a WAV file whose length of 0 is changed to the one that means "up to the end"."""
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with open(file.fileno(), "rb", buffering=0, closefd=False) as raw:
            raw.seek(0)
            copy.write(re.sub(rb"data\0{4}(?!LIST|id3 |ID3 )", b"data\xff\xff\xff\xff", raw.read(1 << 16), count=1))
            shutil.copyfileobj(raw, copy)
        copy.flush()
        return copy

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        """Samples `start` to `stop`, in (samples, channels) blocks of bounded size."""
        sound = self.sound
        stop = sound.frames if stop is None else min(stop, sound.frames)
        with _decoding(self.name):
            if start < stop and (start or self._moved):
                sound.seek(start)
            self._moved = True
            while start < stop:
                block = sound.read(min(stop - start, BLOCK // sound.channels), "float32", always_2d=True)
                if not len(block):
                    if sound.format == "FLAC" and sound.frames < 1 << 62:
                        raise CrError(f"{self.name}: is truncated: it holds {start} of {sound.frames} samples")
                    return
                start += len(block)
                yield checked_samples(block, self.name)

    def blocks(self, start: int = 0, stop: int | None = None, channel: int | None = None) -> Iterator[np.ndarray]:
        """Samples `start` to `stop` of one channel, or of all mixed down, in blocks of bounded size."""
        channels = self.sound.channels
        check_channels(channels, channel, self.apart, self.name)
        if channel is None and channels > 1:
            weights = downmix_weights(self.frames(start, stop), channels)
            yield from (block * weights if self.apart else block @ weights for block in self.frames(start, stop))
        else:
            yield from (np.ascontiguousarray(block[:, channel or 0]) for block in self.frames(start, stop))


@contextmanager
def _decoding(name: Path | str) -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        raise CrError(f"{name}: cannot be read as audio: {_reason(error)}") from error
    except OSError as error:
        raise CrError(f"{name}: {error.strerror}") from error


def _open_file(name: Path | str, spool: Spool | None) -> IO[bytes]:
    """A spool is opened anew, so that each of its readers has its own position."""
    return open(f"/dev/fd/{spool.file.fileno()}" if spool else name, "rb")


def plain_format(name: Path | str, spool: Spool | None = None) -> tuple[str, str] | None:
    """The format and subtype of a file that libsndfile reads whole, such as ("FLAC", "PCM_16"). Otherwise None."""
    with suppress(soundfile.LibsndfileError, OSError), ExitStack() as stack:
        file = stack.enter_context(_open_file(name, spool))
        if not file.read(4).startswith(MISREAD) and not (sound := _open_sound(stack, file)).subtype.startswith("MPEG"):
            return sound.format, sound.subtype
    return None


def decoded(name: Path | str, spool: Spool | None = None) -> Spool | None:
    """The file `name`, or its `spool`, decoded by FFmpeg. If it needs no decoding, `spool` itself."""
    if plain_format(name, spool):
        return spool
    with _decoding(name), _open_file(name, spool) as file:
        from cr.io.media import decode

        with ExitStack() as stack:
            out = stack.enter_context(tempfile.TemporaryFile())
            depth = decode(file, str(name), out)
            stack.pop_all()
        return Spool(out, depth)


@contextmanager
def open_audio(name: Path | str, spool: Spool | None = None) -> Iterator[AudioReader]:
    """Open the file `name`, or a `spool` of it that `decoded` gave. A spool's header may only guess at its length."""
    with ExitStack() as stack:
        if spool is None and (spool := decoded(name)):
            stack.enter_context(spool.file)
        with _decoding(name):
            reader = AudioReader(stack, stack.enter_context(_open_file(name, spool)), name, spool)
        yield reader


def join_blocks(blocks: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.float32), *blocks])


def read_audio(path: Path | str) -> tuple[np.ndarray, int]:
    """(samples,) with the channels mixed down, and the rate in Hz."""
    with open_audio(path) as reader:
        return join_blocks(reader.blocks()), reader.rate


def read_channels(path: Path | str) -> tuple[np.ndarray, int]:
    """(samples, channels) as they are stored, and the rate in Hz."""
    with open_audio(path) as reader:
        return np.concatenate([np.zeros((0, reader.sound.channels), np.float32), *reader.frames()]), reader.rate


def write_channels(path: Path, samples: np.ndarray, rate: int) -> None:
    """(samples, channels) within full scale, as 16-bit WAV."""
    encoded = io.BytesIO()  # libsndfile would overlook a disk that fills while it closes a file
    soundfile.write(encoded, samples, rate, "PCM_16", format="WAV")
    with atomic_file(path) as temporary:
        temporary.write_bytes(encoded.getbuffer())


def write_audio(path: Path | str, samples: np.ndarray, rate: int, depth: str = "PCM_16") -> None:
    """(samples,) at `rate` Hz, as `AudioWriter` writes them."""
    with AudioWriter(path, rate, depth) as writer:
        writer.write(samples)


def audio_id(path: Path) -> str:
    """The stem, with `_` for each character that an id cannot hold."""
    return "".join(c if c.isprintable() and c != " " else "_" for c in path.stem)


def list_audio(folder: Path | str) -> list[Path]:
    """Every audio and video file under a folder, sorted. Links are followed.

    Hidden files and `__MACOSX` are passed over, and so is a video with the stem of an audio file: its sound track.
    """

    def refuse(error: OSError) -> None:
        raise CrError(f"{error.filename}: {error.strerror}") from error

    paths, visited, suffixes = [], set(), AUDIO | VIDEO
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "__MACOSX")
        wanted = (name for name in names if name[0] != "." and os.path.splitext(name)[1][1:].lower() in suffixes)
        paths += [Path(parent, name) for name in sorted(wanted)]
    stems = {path.stem for path in paths if path.suffix[1:].lower() not in VIDEO}
    doubles = {path for path in paths if path.suffix[1:].lower() in VIDEO and path.stem in stems}
    if doubles:
        log.warning("left out, as an audio file has the same name: %s", name_some(sorted(map(str, doubles)), 3))
    return [path for path in paths if path not in doubles]


def index_audio(files: Iterable[tuple[str, Path]]) -> dict[str, Path]:
    """Files by id, sorted. Two files with one id are refused."""
    found: dict[str, Path] = {}
    for key, path in files:
        if found.setdefault(key, path) != path:
            raise CrError(f"{found[key]} and {path} would both have the id {key}; rename one")
    return dict(sorted(found.items()))


def find_audio(folder: Path | str) -> dict[str, Path]:
    """The audio files under a folder, by stem."""
    return index_audio((audio_id(path), path) for path in list_audio(folder))
