"""The audio behind a line of wav.scp, and the stretch of it that a line of `segments` names."""

import math
import struct
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

import numpy as np

from cr.errors import CrError
from cr.io.audio import AudioReader, Spool, decoded, open_audio
from cr.io.streams import CHUNK, is_pipe, open_input, read_exactly, split_offset

MAX_OVERSHOOT = 0.5  # seconds by which a segment may end after its recording, as in extract-segments
MAX_PIPE_BYTES = 1 << 32


@dataclass(frozen=True)
class Segment:
    """Times are in seconds, and an end of -1 is the end of the recording. Channels count from 0."""

    recording: str
    start: float = 0.0
    end: float = -1.0
    channel: int | None = None

    @classmethod
    def parse(cls, text: str, source: str) -> Segment:
        try:
            recording, start, end, *rest = text.split()
            channel = int(" ".join(rest)) if rest else None
            segment = cls(recording, float(start), float(end), channel)
        except ValueError as error:
            raise CrError(f"{source}: expected `recording start end [channel]`, found {text!r}") from error
        stop = 1e9 if segment.end == -1 else segment.end
        if not 0 <= segment.start < stop <= 1e9 or (channel or 0) < 0:
            raise CrError(f"{source}: {text!r} needs 0 <= start < end (or an end of -1), and a channel from 0")
        return segment

    def blocks(self, reader: AudioReader) -> Iterator[np.ndarray]:
        start, stop = (math.floor(time * reader.rate + 0.5) for time in (self.start, self.end))
        position = start
        for block in reader.blocks(start, None if self.end == -1 else stop, self.channel):
            position += len(block)
            yield block
        if position == start and 0 < start != stop:
            raise CrError(f"{reader.name}: ends before the segment that starts at {self.start} s")
        if stop - position > MAX_OVERSHOOT * reader.rate:
            raise CrError(f"{reader.name}: ends at {position / reader.rate:.2f} s, but a segment at {self.end} s")


def read_riff(stream: IO[bytes], source: str) -> bytes:
    """One WAV file from an archive of them."""
    header = read_exactly(stream, 8, source)
    magic, size = struct.unpack("<4sI", header)
    if magic != b"RIFF":
        raise CrError(f"{source}: is not a WAV file in an archive")
    return header + read_exactly(stream, size, source)


def _spool(source: Path | str) -> Spool | None:
    """The audio of a pipe, an archive entry or a compressed file, in a form in which one can seek."""
    if not is_pipe(source) and split_offset(source)[1] is None:
        return decoded(source)
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with open_input(source) as stream:
        if not is_pipe(source):
            file.write(read_riff(stream, str(source)))
        while is_pipe(source) and (chunk := stream.read(CHUNK)):
            if file.tell() + file.write(chunk) > MAX_PIPE_BYTES:
                raise CrError(f"{source}: gives more than {MAX_PIPE_BYTES >> 30} GiB")
    file.flush()
    return decoded(source, Spool(file))


class Recordings:
    """Opens wav.scp entries. The last few spools are kept, so that the segments of one do not each make it again."""

    def __init__(self, keep: int) -> None:
        self._keep = keep
        self._spool = lru_cache(keep)(_spool)

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return Recordings, (self._keep,)

    def open(self, source: Path | str) -> AbstractContextManager[AudioReader]:
        return open_audio(source, self._spool(source))
