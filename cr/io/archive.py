"""Kaldi archives of matrices and vectors.

This is the only importer of kaldiio. It is handed one checked, numeric entry at a time, so that it never sees the
entries that it would unpickle, nor a size that it would allocate on trust.
"""

import io
import logging
import math
import os
import re
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
from kaldiio import matio

from cr.errors import CrError
from cr.io.failures import FailedUtterances, Failures
from cr.io.streams import (
    WRITE_OPTIONS,
    is_pipe,
    open_input,
    open_output,
    parse_rspecifier,
    parse_specifier,
    read_exactly,
    read_key,
)
from cr.io.text import MAX_LINE, check_id, parse_table, read_table, stream_lines

log = logging.getLogger(__name__)

MAX_ENTRY_BYTES = 1 << 32
UNREAD = np.zeros((0, 0), np.float32)  # stands for an entry that was passed over
ROW_OVERSHOOT = 3  # Kaldi lets a range end this far past the last row
# For each type: the layout of its sizes, the bytes per value, and further bytes per column.
LAYOUTS = {
    b"\4": ("<i", 5, 0),
    b"FV ": ("<xi", 4, 0),
    b"DV ": ("<xi", 8, 0),
    b"FM ": ("<xixi", 4, 0),
    b"DM ": ("<xixi", 8, 0),
    b"CM ": ("<8xii", 1, 8),
    b"CM2 ": ("<8xii", 2, 0),
    b"CM3 ": ("<8xii", 1, 0),
}


def _read_binary(stream: IO[bytes], source: str, skip: bool) -> np.ndarray:
    marker, kind = read_exactly(stream, 1, source), b""
    while kind not in LAYOUTS:
        if marker != b"B" or len(kind) == 4:
            raise CrError(f"{source}: is not a Kaldi matrix or vector")
        kind += read_exactly(stream, 1, source)
    layout, per_value, per_column = LAYOUTS[kind]
    header = read_exactly(stream, struct.calcsize(layout), source)
    shape = struct.unpack(layout, header)
    size = math.prod(shape) * per_value + shape[-1] * per_column
    if kind == b"CM " and shape == (0, 0):
        size = 4  # Kaldi writes a longer header for an empty compressed matrix
    if min(shape) < 0 or size > MAX_ENTRY_BYTES or (0 in shape and max(shape) > MAX_LINE):
        raise CrError(f"{source}: claims the absurd size {' by '.join(map(str, shape))}")
    if skip and stream.seekable():
        stream.seek(size, os.SEEK_CUR)
        return UNREAD
    entry = io.BytesIO(b"\0B" + kind + header + read_exactly(stream, size, source))
    try:
        with np.errstate(all="ignore"):
            array = matio.read_int32vector(entry) if kind == b"\4" else matio.read_matrix_or_vector(entry)
    except (AssertionError, ValueError) as error:
        raise CrError(f"{source}: is corrupt") from error
    return np.require(array, np.float32 if kind.startswith(b"CM") else None, ["C", "W"])


def _read_text(stream: IO[bytes], first: bytes, source: str) -> np.ndarray:
    """`1 2` is an integer vector and `[ 1 2 ]` a float vector; a matrix has a line for each row."""
    line = first if first == b"\n" else first + stream.readline(MAX_LINE)
    try:
        if not line.lstrip().startswith(b"["):
            if not line.endswith(b"\n") and stream.read(1):
                raise ValueError
            return np.array(line.split(), np.int32)
        line, rows = line.lstrip()[1:], []
        is_vector = b"]" in line
        while True:
            values, closed, rest = line.partition(b"]")
            if rest.strip() or len(line) >= MAX_LINE - 1:
                raise ValueError
            if fields := values.split():
                with np.errstate(over="ignore"):
                    rows.append(np.array(fields, np.float32))
            if closed:
                break
            if not (line := stream.readline(MAX_LINE)):
                raise CrError(f"{source}: is truncated: there is no closing ]")
        return np.array(rows[0] if is_vector and rows else rows, np.float32)
    except (ValueError, OverflowError) as error:
        raise CrError(f"{source}: is not a Kaldi matrix or vector") from error


def _read_array(stream: IO[bytes], source: str, skip: bool = False) -> np.ndarray:
    first = read_exactly(stream, 1, source)
    return _read_binary(stream, source, skip) if first == b"\0" else _read_text(stream, first, source)


def _take_range(array: np.ndarray, spans: str, source: str) -> np.ndarray:
    """Kaldi's ranges include both ends."""
    slices = []
    for axis, span in enumerate(spans.split(",")):
        match = re.fullmatch(r"([0-9]{1,10}):([0-9]{1,10})|:?", span)
        if not match or axis >= array.ndim:
            raise CrError(f"{source}: expected a range such as [0:9] or [0:9,0:12]")
        size = array.shape[axis]
        first, last = (int(match[1]), int(match[2])) if match[1] else (0, size - 1)
        if match[1] and not (first <= last < size + ROW_OVERSHOOT * (axis == 0) and first < size):
            raise CrError(f"{source}: the range does not fit a shape of {array.shape}")
        slices.append(slice(first, last + 1))
    return array[tuple(slices)].copy()


def read_entry(location: str) -> np.ndarray:
    """The array that a line of an scp file points to: `file`, `file:offset` or `file:offset[rows,columns]`."""
    ranged = re.fullmatch(r"(.+)\[([-0-9:,]+)\]", location)
    name = ranged[1] if ranged else location
    if is_pipe(name) or name in ("-", ""):
        raise CrError(f"{location!r}: an scp file of matrices may name only files; put a command in the specifier")
    with open_input(name) as stream:
        array = _read_array(stream, location)
    return _take_range(array, ranged[2], location) if ranged else array


def scan_archive(stream: IO[bytes], name: Path | str) -> Iterator[tuple[str, str]]:
    """Each id, and what messages call its entry, with the stream left at the start of that entry."""
    seen = set()
    while (key := read_key(stream, name)) is not None:
        if key in seen:
            raise CrError(f"{name}: duplicate id {key}")
        seen.add(key)
        yield key, f"{name}: {key}"


def read_script(name: str) -> dict[str, str]:
    """The table that follows `scp:` in an rspecifier."""
    with open_input(name) as stream:
        return parse_table(stream_lines(stream, name), name)


def read_archive(
    rspecifier: str, wanted: Callable[[int, str], bool] = lambda place, key: True
) -> Iterator[tuple[str, np.ndarray]]:
    """Entries in order. Bad entries of an scp file are reported after the good ones; with `p` they only warn.

    An entry that is not `wanted`, by its place from 0 and its id, may come as UNREAD. So a job pays only for its share.
    """
    options, name = parse_rspecifier(rspecifier)
    locations = read_script(name) if "scp" in options else {}
    with ExitStack() as stack:
        stream = stack.enter_context(open_input(name)) if "ark" in options else io.BytesIO()
        try:
            for place, (key, source) in enumerate(scan_archive(stream, name)):
                yield key, _read_array(stream, source, skip=not wanted(place, key))
            with Failures() as failures:
                for place, (key, location) in enumerate(locations.items()):
                    with failures.guard(key):
                        yield key, read_entry(location) if wanted(place, key) else UNREAD
        except CrError as error:
            if "p" not in options:
                raise
            log.warning("%s; going on, as the option p asks", error)


class _LazyArchive(Mapping[str, np.ndarray]):
    def __init__(self, path: Path, locations: dict[str, str]) -> None:
        self._path, self._locations = path, locations

    def __getitem__(self, key: str) -> np.ndarray:
        if key not in self:
            raise _MissingEntry(f"{self._path}: has no entry for {key}")
        return read_entry(self._locations[key])

    def __contains__(self, key: object) -> bool:
        return key in self._locations

    def __iter__(self) -> Iterator[str]:
        return iter(self._locations)

    def __len__(self) -> int:
        return len(self._locations)


class _MissingEntry(CrError, KeyError):
    __str__ = Exception.__str__


def open_archive(path: Path | str) -> Mapping[str, np.ndarray]:
    """Random access to a file named `*.scp`, or else to an archive. Entries are read when asked for."""
    path = Path(path)
    if path.suffix == ".scp":
        return _LazyArchive(path, read_table(path))
    locations = {}
    with open_input(path) as stream:
        for key, source in scan_archive(stream, path):
            locations[key] = f"{path.absolute()}:{stream.tell()}"
            _read_array(stream, source)
    return _LazyArchive(path, locations)


def _encode(array: np.ndarray, text: bool) -> bytes:
    if array.ndim not in (1, 2):
        raise ValueError(f"an archive holds vectors and matrices, not the shape {array.shape}")
    whole = array.ndim == 1 and array.dtype.kind in "iu"
    array = np.ascontiguousarray(array, np.int32 if whole else np.float32)
    if array.ndim == 2 and not array.size:
        array = array.reshape(0, 0)  # the only empty matrix that Kaldi reads
    if not text:
        buffer = io.BytesIO()
        matio.write_array(buffer, array)
        return buffer.getvalue()
    rows = [" ".join(map(str, row)) for row in np.atleast_2d(array)]
    if whole:
        return ("".join(f"{value} " for value in array) + "\n").encode()
    return (" [" + "".join(("\n  " if array.ndim == 2 else " ") + row for row in rows) + " ]\n").encode()


class ArchiveWriter:
    """Writes integer vectors as int32 and all else as float32, within a `with` block.

    Files appear when the block ends, unless it ends in an error other than FailedUtterances.
    """

    def __init__(self, wspecifier: str) -> None:
        options, name = parse_specifier(wspecifier, WRITE_OPTIONS)
        order = [option.strip() for option in wspecifier.partition(":")[0].split(",")]
        if [option for option in order if option in ("ark", "scp")] not in (["ark"], ["scp"], ["ark", "scp"]):
            raise CrError(f"{wspecifier}: as in Kaldi, ark comes once, and before scp: ark,scp:FILE.ark,FILE.scp")
        ark, _, scp = name.partition(",") if "scp" in options else (name, "", "")
        if "scp" in options and ("ark" not in options or not ark or not scp or ark == "-" or ark.startswith("|")):
            raise CrError(f"{wspecifier}: an scp file is written beside an archive file: ark,scp:FILE.ark,FILE.scp")
        self.ark: Path | str = ark
        self.scp: Path | str | None = scp or None
        self._text = [option for option in order if option in ("t", "b")][-1:] == ["t"]  # the later one holds

    @classmethod
    def to_files(cls, ark: Path | str, scp: Path | str | None = None) -> Self:
        """For paths with any characters. The scp file names the archive by its absolute path."""
        writer = cls("ark:-")
        writer.ark, writer.scp = Path(ark).absolute(), None if scp is None else Path(scp)
        return writer

    def protect(self, inputs: Iterable[Path | str | None]) -> None:
        """Refuse to write over any of these files."""
        outputs = [name for name in (self.ark, self.scp) if name and os.path.isfile(name)]
        for path in inputs if outputs else ():
            if path and os.path.isfile(path) and any(os.path.samefile(path, name) for name in outputs):
                raise CrError(f"{path}: is an input; write to another file")

    def __enter__(self) -> Self:
        if self.scp and Path(self.scp).resolve() == Path(self.ark).resolve():
            raise CrError(f"{self.ark}: cannot be both the archive and its scp file")
        with ExitStack() as stack:
            self._index = stack.enter_context(open_output(self.scp)) if self.scp else None
            self._stream = stack.enter_context(open_output(self.ark))
            self._stack = stack.pop_all()
        self._written: set[str] = set()
        self._offset = 0
        return self

    def write(self, key: str, array: np.ndarray) -> None:
        check_id(key, self.ark)
        if key in self._written:
            raise CrError(f"{self.ark}: duplicate id {key}")
        self._written.add(key)
        entry = _encode(np.asarray(array), self._text)
        self._offset += self._stream.write(f"{key} ".encode())
        if self._index:
            self._index.write(f"{key} {self.ark}:{self._offset}\n".encode(errors="surrogateescape"))
        self._offset += self._stream.write(entry)
        self._stream.flush()

    def __exit__(self, kind: type[BaseException] | None, *error: Any) -> None:
        if kind is not None and not issubclass(kind, FailedUtterances):
            self._stack.__exit__(kind, *error)
            return
        with self._stack:
            if self.scp and os.path.isfile(self.scp):
                Path(self.scp).resolve().unlink()  # its offsets must never meet the new archive
