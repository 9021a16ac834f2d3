"""Writing mono audio in the format that a file's suffix names."""

import logging
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import numpy as np
import soundfile
import soxr

from cr.errors import CrError
from cr.io.atomic import atomic_file

log = logging.getLogger(__name__)

BLOCK = 1 << 16  # samples encoded at once
IN_MEMORY = 1 << 21  # bytes of samples; more wait in a temporary file
LARGEST_WAV = (1 << 32) - 4096  # bytes; a longer .wav is RF64, which is WAV with longer lengths
ADD_PEAK_CHUNK = 0x1050  # a command of libsndfile
BITS = {"PCM_16": 16, "PCM_24": 24, "PCM_32": 32}


class Format(NamedTuple):
    name: str  # libsndfile's, or FFmpeg's if there is a codec
    codec: str = ""
    rates: tuple[int, ...] = ()  # in Hz, if it cannot have every rate


MPEG_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
AAC, OPUS = ("aac", (*MPEG_RATES, 64000, 88200, 96000)), ("libopus", (8000, 12000, 16000, 24000, 48000))
FORMATS = {
    **{suffix: Format(suffix.upper()) for suffix in ("wav", "flac", "aiff", "au", "caf", "w64", "rf64", "nist", "ogg")},
    **{suffix: Format(name) for suffix, name in {"wave": "WAV", "aif": "AIFF", "sph": "NIST", "oga": "OGG"}.items()},
    "mp3": Format("MP3", rates=MPEG_RATES),
    **{suffix: Format(name, *AAC) for suffix, name in {"m4a": "ipod", "mp4": "mp4", "aac": "adts"}.items()},
    **{suffix: Format(name, *OPUS) for suffix, name in {"opus": "opus", "webm": "webm", "mka": "matroska"}.items()},
}


def format_of(path: Path) -> Format:
    """A name without a suffix, such as /dev/null, gets WAV. A file that is not audio is never replaced."""
    suffix, target = path.suffix[1:].lower(), Path(os.path.realpath(path))
    if suffix and suffix not in FORMATS:
        raise CrError(f"{path}: cr cannot write audio as .{suffix}; use one of {', '.join(sorted(FORMATS))}")
    if target.suffix[1:].lower() not in FORMATS and target.is_file() and target.stat().st_size:
        try:
            soundfile.info(os.fsencode(target))
        except soundfile.LibsndfileError as error:
            raise CrError(f"{path}: exists and is not audio; name another file") from error
    return FORMATS[suffix or "wav"]


class _Watched:
    """A file that remembers its first error. libsndfile ignores those that come while it closes."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.error: BaseException | None = None

    def _call(self, method: str, *arguments: Any) -> int:
        try:
            return getattr(self.file, method)(*arguments)
        except BaseException as error:  # an exception cannot pass through libsndfile
            self.error = self.error or error
            return 0

    def write(self, data: bytes) -> int:
        self._call("write", data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._call("seek", offset, whence)

    def tell(self) -> int:
        return self._call("tell")


def quantised(samples: np.ndarray, depth: str | None) -> np.ndarray:
    """Rounded to an integer depth, on the scale on which they are read, as int32. Other depths keep the floats."""
    if not (bits := BITS.get(depth or "")):
        return samples
    scale = float(1 << bits - 1)
    return np.clip(np.rint(samples * np.float64(scale)), -scale, scale - 1).astype(np.int32) << 32 - bits


def _encode(blocks: Iterable[np.ndarray], rate: int, form: str, depth: str, file: IO[bytes], path: Path) -> None:
    """With libsndfile, at the nearest depth that the format has."""
    subtype = next((name for name in (depth, "PCM_24") if soundfile.check_format(form, name)), None)
    watched = _Watched(file)
    try:
        with soundfile.SoundFile(watched, "w", rate, 1, subtype, format=form) as sound:
            if subtype == "FLOAT":  # the chunk holds the time, which would make equal audio differ
                soundfile._snd.sf_command(sound._file, ADD_PEAK_CHUNK, soundfile._ffi.NULL, 0)
            for block in blocks:
                sound.write(quantised(block, subtype))
    except soundfile.LibsndfileError as error:
        watched.error = watched.error or CrError(f"{path}: cannot write audio: {error.error_string.rstrip('.')}")
    if watched.error:
        raise watched.error


class AudioWriter:
    """Takes mono audio block by block. The file appears when the `with` block ends without an error.

    `depth` is PCM_16, PCM_24, PCM_32 or FLOAT. Only float can hold values past full scale, so in any other form such
    audio is turned down as a whole. A format that lacks `rate` gets its next higher rate, or else its highest.
    """

    def __init__(self, path: Path | str, rate: int, depth: str = "PCM_16") -> None:
        self.path, self.rate, self.depth = Path(path), rate, depth
        self._format, self._peak = format_of(self.path), 0.0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            temporary = stack.enter_context(atomic_file(self.path))
            self._file = stack.enter_context(temporary.open("wb"))
            beside = str(temporary.parent) if temporary != self.path else None
            self._held = stack.enter_context(tempfile.SpooledTemporaryFile(IN_MEMORY, dir=beside))
            self._stack = stack.pop_all()
        return self

    def write(self, samples: np.ndarray) -> None:
        samples = np.ascontiguousarray(samples, np.float32)
        if not np.isfinite(peak := float(np.abs(samples).max(initial=0))):
            raise CrError(f"{self.path}: the samples to be written hold NaN or infinity")
        self._peak = max(self._peak, peak)
        self._held.write(samples.data)

    def _blocks(self, gain: float, rate: int) -> Iterator[np.ndarray]:
        self._held.seek(0)
        stream = soxr.ResampleStream(self.rate, rate, 1) if rate != self.rate else None
        while data := self._held.read(4 * BLOCK):
            block = np.frombuffer(data, np.float32) * np.float32(gain)
            yield stream.resample_chunk(block) if stream else block
        if stream:
            yield stream.resample_chunk(np.zeros(0, np.float32), last=True)

    def _finish(self) -> None:
        (form, codec, rates), gain = self._format, 1.0
        if self._peak > 1 and (codec or self.depth != "FLOAT" or not soundfile.check_format(form, "FLOAT")):
            gain = 1 / self._peak
            if (decibels := 20 * np.log10(self._peak)) >= 0.1:
                log.warning("%s: turned down by %.1f dB, to stay within full scale", self.path, decibels)
        rate = next((rate for rate in rates if rate >= self.rate), max(rates, default=self.rate))
        if form == "WAV" and self._held.tell() * BITS.get(self.depth, 32) // 32 > LARGEST_WAV:
            form = "RF64"
        if codec:
            from cr.io.media import encode

            encode(self._blocks(gain, rate), rate, form, codec, self._file, str(self.path))
        else:
            _encode(self._blocks(gain, rate), rate, form, self.depth, self._file, self.path)

    def __exit__(self, kind: type[BaseException] | None, *error: Any) -> None:
        if kind is not None:
            self._stack.__exit__(kind, *error)
            return
        with self._stack:
            self._finish()
