"""Audio files. Samples are mono float32, with full scale at 1."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import soundfile

from cr.errors import CrError
from cr.io.atomic import atomic_file

READABLE = {
    "wav",
    "wave",
    "flac",
    "ogg",
    "oga",
    "opus",
    "mp3",
    "sph",
    "nist",
    "aif",
    "aiff",
    "au",
    "caf",
    "w64",
    "rf64",
}
NEEDS_PIPE = {"m4a", "aac", "amr", "wma", "g722", "wv1", "wv2"}  # found, so that they are named and not passed over
MIN_RATE, MAX_RATE = 1000, 768000
MAX_AMPLITUDE = 1e6
BLOCK = 1 << 18  # values read at once
MP3_LEAD = 2  # seconds decoded before a segment, since an MP3 frame draws on earlier ones
STREAMED = 0x7FFF0000  # programs that write to a pipe put a length above this, or 0, in a WAV header


class _Sound(soundfile.SoundFile):
    def flush(self) -> None:
        """Stops soundfile from waiting for the disk on closing, which is slow with many short files."""

    def seekable(self) -> bool:
        """Stops soundfile from seeking after each read, which garbles MP3 and fails on FLAC of unknown length."""
        return False


def _reason(error: soundfile.LibsndfileError) -> str:
    return error.error_string.removeprefix("Error : ").rstrip(".")


def _open_sound(stack: ExitStack, file: IO[bytes]) -> _Sound:
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return stack.enter_context(_Sound(os.dup(file.fileno())))


class AudioReader:
    """Reads any stretch of an open, seekable audio file. Messages call it `name`."""

    def __init__(self, stack: ExitStack, file: IO[bytes], name: Path | str, trust_length: bool = True) -> None:
        self.name = name
        sound = _open_sound(stack, file)
        if sound.format.startswith("WAV") and sound.frames == 0:
            sound = _open_sound(stack, self._with_open_length(stack, file))
        self.sound = sound
        self.rate: int = sound.samplerate
        if not MIN_RATE <= self.rate <= MAX_RATE:
            raise CrError(f"{name}: a sample rate of {self.rate} Hz is outside {MIN_RATE} to {MAX_RATE}")
        short = re.search(r"^data : (\d+) \(should be (\d+)\)", sound.extra_info, re.MULTILINE)
        if trust_length and short and int(short[2]) + 64 < int(short[1]) < STREAMED:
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

    def blocks(self, start: int = 0, stop: int | None = None, channel: int | None = None) -> Iterator[np.ndarray]:
        """Samples `start` to `stop` of one channel, or of the mean of all, in blocks of bounded size."""
        sound = self.sound
        if channel is not None and channel >= sound.channels:
            raise CrError(f"{self.name}: has no channel {channel} (they are counted from 0)")
        stop = sound.frames if stop is None else min(stop, sound.frames)
        with _decoding(self.name):
            if 0 < start < stop:
                lead = min(start, MP3_LEAD * self.rate) if sound.format == "MP3" else 0
                sound.seek(start - lead)
                sound.read(lead, "int16")
            while start < stop:
                block = sound.read(min(stop - start, BLOCK // sound.channels), "float32", always_2d=True)
                if not len(block):
                    if sound.format == "FLAC" and sound.frames < 1 << 62:
                        raise CrError(f"{self.name}: is truncated: it holds {start} of {sound.frames} samples")
                    return
                if not np.abs(block).max() < MAX_AMPLITUDE:
                    raise CrError(f"{self.name}: holds NaN, infinite or absurdly large samples")
                start += len(block)
                if channel is None and sound.channels > 1:
                    yield block @ np.full(sound.channels, 1 / sound.channels, np.float32)
                else:
                    yield np.ascontiguousarray(block[:, channel or 0])


@contextmanager
def _decoding(name: Path | str) -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        raise CrError(f"{name}: cannot be read as audio: {_reason(error)}") from error
    except OSError as error:
        raise CrError(f"{name}: {error.strerror}") from error


@contextmanager
def open_audio(name: Path | str, spooled: IO[bytes] | None = None) -> Iterator[AudioReader]:
    """Open the file `name`, or the `spooled` output of a pipe, whose header may only guess at its length."""
    with ExitStack() as stack:
        with _decoding(name):
            file = stack.enter_context(open(f"/dev/fd/{spooled.fileno()}" if spooled else name, "rb"))
            reader = AudioReader(stack, file, name, trust_length=spooled is None)
        yield reader


def join_blocks(blocks: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.float32), *blocks])


def read_audio(path: Path | str) -> tuple[np.ndarray, int]:
    """(samples,) with the channels averaged, and the rate in Hz."""
    with open_audio(path) as reader:
        return join_blocks(reader.blocks()), reader.rate


class AudioWriter:
    """Writes mono audio block by block. The file appears when the `with` block ends without an error.

    The format is 16-bit WAV unless the suffix names another, such as .flac. Samples past full scale are clipped.
    """

    def __init__(self, path: Path | str, rate: int) -> None:
        self.path, self.rate = Path(path), rate

    def __enter__(self) -> Self:
        suffix = self.path.suffix[1:].upper()
        form = suffix if suffix in ("FLAC", "OGG", "MP3", "AIFF", "AU", "CAF", "W64", "RF64") else "WAV"
        with ExitStack() as stack, self._encoding():
            file = stack.enter_context(stack.enter_context(atomic_file(self.path)).open("wb"))
            self._sound = stack.enter_context(_Sound(os.dup(file.fileno()), "w", self.rate, 1, format=form))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        with self._encoding():
            self._stack.__exit__(*error)

    def write(self, samples: np.ndarray) -> None:
        if not np.isfinite(samples).all():
            raise CrError(f"{self.path}: the samples to be written hold NaN or infinity")
        with self._encoding():
            for start in range(0, len(samples), BLOCK):
                block = np.clip(samples[start : start + BLOCK], -1, 32767 / 32768)
                self._sound.write(np.rint(block * 32768).astype(np.int16))

    @contextmanager
    def _encoding(self) -> Iterator[None]:
        try:
            yield
        except soundfile.LibsndfileError as error:
            raise CrError(f"{self.path}: cannot write audio: {_reason(error)}") from error


def write_audio(path: Path | str, samples: np.ndarray, rate: int) -> None:
    with AudioWriter(path, rate) as writer:
        writer.write(samples)


def audio_id(path: Path) -> str:
    """The stem, with `_` for each character that an id cannot hold."""
    return "".join(c if c.isprintable() and c != " " else "_" for c in path.stem)


def list_audio(folder: Path | str) -> list[Path]:
    """Every audio file under a folder, sorted. Links are followed; hidden files and `__MACOSX` are passed over."""

    def refuse(error: OSError) -> None:
        raise CrError(f"{error.filename}: {error.strerror}") from error

    paths, visited, suffixes = [], set(), READABLE | NEEDS_PIPE
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "__MACOSX")
        wanted = (name for name in names if name[0] != "." and os.path.splitext(name)[1][1:].lower() in suffixes)
        paths += [Path(parent, name) for name in sorted(wanted)]
    return paths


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
