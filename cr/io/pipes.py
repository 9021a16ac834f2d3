"""WAV on a pipe, read and written as it comes. Its header need not know its length."""

import io
import struct
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
import soundfile

from cr.errors import CrError
from cr.io.audio import DEPTHS, STREAMED, checked_rate, checked_samples
from cr.io.encoding import BITS, quantised

NAME = "standard input"
LONGEST_HEADER = 1 << 20  # bytes
PIECE = 0.02  # seconds read at once
WIDTHS = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}  # bytes
UNKNOWN = 0xFFFFFFFF  # as a length


def _header(pipe: IO[bytes]) -> tuple[bytes, int]:
    """All that precedes the samples, and the number of their bytes that it states."""
    header = pipe.read(12)
    if header[:4] != b"RIFF" or header[8:] != b"WAVE":
        raise CrError(f"{NAME}: {'is not WAV, which a pipe must be' if header else 'is empty'}")
    while len(chunk := pipe.read(8)) == 8:
        kind, size = struct.unpack("<4sI", chunk)
        if kind == b"data":
            return header + chunk, size
        if len(header) + size > LONGEST_HEADER:
            break
        header += chunk + pipe.read(size + size % 2)
    raise CrError(f"{NAME}: has no audio within {LONGEST_HEADER} bytes of its start")


class PipeReader:
    """Iterating gives (samples, channels) float32 pieces. `depth` is as `AudioWriter` takes it."""

    def __init__(self, pipe: IO[bytes]) -> None:
        header, size = _header(pipe)
        try:
            info = soundfile.info(io.BytesIO(header))
        except soundfile.LibsndfileError as error:
            raise CrError(f"{NAME}: cannot be read as audio: {error.error_string}") from error
        if info.subtype not in WIDTHS:
            raise CrError(f"{NAME}: is {info.subtype_info}, and a pipe must be PCM, floats, A-law or u-law")
        self._pipe, self._size, self._subtype = pipe, size if 0 < size < STREAMED else None, info.subtype
        self.rate, self.channels = checked_rate(info.samplerate, NAME), info.channels
        self.depth = DEPTHS.get(info.subtype, "PCM_16")

    def __iter__(self) -> Iterator[np.ndarray]:
        most, taken = round(PIECE * self.rate) * self.channels * WIDTHS[self._subtype], 0
        form = {"format": "RAW", "subtype": self._subtype, "endian": "LITTLE", "channels": self.channels}
        while data := self._pipe.read(most if self._size is None else min(most, self._size - taken)):
            taken += len(data)
            samples, _ = soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True, samplerate=self.rate, **form)
            yield checked_samples(samples, NAME)
        if self._size is not None and taken < self._size:
            raise CrError(f"{NAME}: is truncated: it holds {taken} of {self._size} bytes of audio")


def write_pipe(pipe: IO[bytes], blocks: Iterable[np.ndarray], rate: int, depth: str) -> None:
    """Write (samples,) blocks as they come. If the pipe is really a file, its header gets the length at the end."""
    width, written = WIDTHS[depth], 0

    def header(size: int) -> bytes:
        form = struct.pack("<HHIIHH", 1 if depth in BITS else 3, 1, rate, rate * width, width, 8 * width)
        return struct.pack("<4sI8sI16s4sI", b"RIFF", min(size + 36, UNKNOWN), b"WAVEfmt ", 16, form, b"data", size)

    start = pipe.tell() if pipe.seekable() else None
    pipe.write(header(UNKNOWN))
    for block in blocks:
        soundfile.write(raw := io.BytesIO(), quantised(block, depth), rate, depth, "LITTLE", "RAW")
        written += pipe.write(raw.getbuffer())
        pipe.flush()
    if start is not None:
        pipe.seek(start)
        pipe.write(header(min(written, UNKNOWN)))
        pipe.seek(0, io.SEEK_END)
    pipe.flush()
