"""Kaldi's extended filenames and specifiers. This is the one place where a user's text runs as a command."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from cr.errors import CrError
from cr.io.atomic import atomic_file

CHUNK = 1 << 20
READ_OPTIONS = {"o", "no", "s", "ns", "cs", "ncs", "p", "np", "t", "b", "bg"}
WRITE_OPTIONS = {"t", "b", "f", "nf", "p"}


def parse_specifier(specifier: str, allowed: set[str]) -> tuple[set[str], str]:
    """`ark,t:name` as ({"ark", "t"}, "name")."""
    head, _, name = specifier.partition(":")
    options = {option.strip() for option in head.split(",")}
    if not name.strip() or not options & {"ark", "scp"}:
        raise CrError(f"{specifier}: is not a specifier such as ark:FILE, scp:FILE or ark:-")
    if unknown := options - allowed - {"ark", "scp"}:
        raise CrError(f"{specifier}: unknown specifier option {min(unknown)!r}")
    return options, name.strip()


def parse_rspecifier(rspecifier: str) -> tuple[set[str], str]:
    options, name = parse_specifier(rspecifier, READ_OPTIONS)
    if {"ark", "scp"} <= options:
        raise CrError(f"{rspecifier}: a table is read from ark: or from scp:, not both")
    return options, name


def is_pipe(name: Path | str) -> bool:
    """Only text can be a command: a Path is always a file."""
    return isinstance(name, str) and name.endswith("|")


def split_offset(name: Path | str) -> tuple[Path, int | None]:
    """`file:123` as its file and byte offset."""
    match = re.fullmatch(r"(.+):([0-9]{1,18})", name) if isinstance(name, str) else None
    return (Path(match[1]), int(match[2])) if match else (Path(name), None)


@contextmanager
def _run(command: str, reading: bool) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as messages:
        process = subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", command],
            stdin=None if reading else subprocess.PIPE,
            stdout=subprocess.PIPE if reading else None,
            stderr=messages,
        )
        stream = process.stdout or process.stdin
        assert stream is not None
        problem: Exception | None = None
        try:
            yield stream
        except (CrError, BrokenPipeError) as error:
            problem = error  # a failed command explains it better
        except BaseException:
            process.terminate()
            raise
        finally:
            with suppress(BrokenPipeError):
                stream.close()
            status = process.wait()
        if status > 0 and status != 141:  # 141 is SIGPIPE in a pipeline, which an early close causes
            messages.seek(max(0, messages.seek(0, os.SEEK_END) - 300))
            last = messages.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise CrError(f"`{command.strip()}` exited with status {status}{': ' * bool(last)}{last}") from problem
        if isinstance(problem, BrokenPipeError) and not reading:
            raise CrError(f"`{command.strip()}` stopped reading its input") from problem
        if problem:
            raise problem
        if status < 0 and status != -13:
            raise CrError(f"`{command.strip()}` was killed by signal {-status}")


@contextmanager
def open_input(name: Path | str) -> Iterator[IO[bytes]]:
    """Read a file or, if `name` is text, also `-`, `file:offset` or `command |`."""
    if name == "-":
        yield sys.stdin.buffer
    elif is_pipe(name):
        with _run(str(name)[:-1], reading=True) as stream:
            yield stream
    else:
        path, offset = split_offset(name)
        try:
            stream = path.open("rb")
            if offset:
                stream.seek(offset)
        except OSError as error:
            raise CrError(f"{path}: {error.strerror}") from error
        with stream:
            yield stream


@contextmanager
def open_output(name: Path | str) -> Iterator[IO[bytes]]:
    """Write a file atomically or, if `name` is text, also `-` or `| command`."""
    if name == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif isinstance(name, str) and name.startswith("|"):
        with _run(name[1:], reading=False) as stream:
            yield stream
    else:
        with atomic_file(name) as temporary, temporary.open("wb") as stream:
            yield stream


def read_exactly(stream: IO[bytes], size: int, source: Path | str) -> bytes:
    """Memory grows with the bytes that arrive, never with the size that a header claims."""
    chunks = []
    while size > 0:
        chunks.append(stream.read(min(size, CHUNK)))
        if not chunks[-1]:
            raise CrError(f"{source}: is truncated: {size} more bytes were expected")
        size -= len(chunks[-1])
    return b"".join(chunks)


def read_key(stream: IO[bytes], source: Path | str, limit: int = 4096) -> str | None:
    """The next id of an archive and the one space after it, or None at the end."""
    key = bytearray()
    while (byte := stream.read(1)) and not (key and byte in b" \t"):
        if not byte.isspace() or key:
            key += byte
        if len(key) > limit or (key and byte < b" "):
            raise CrError(f"{source}: is not a Kaldi archive, or is corrupt: {bytes(key[:40])!r} is not an id")
    if key and not byte:
        raise CrError(f"{source}: is truncated after the id {bytes(key[:40])!r}")
    try:
        return key.decode("utf-8-sig") or None
    except UnicodeDecodeError as error:
        raise CrError(f"{source}: the id {bytes(key[:40])!r} is not UTF-8") from error
