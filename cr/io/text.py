"""Text files, and Kaldi's tables of one `id value` per line."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from cr.errors import CrError
from cr.io.atomic import atomic_file

MAX_LINE = 1 << 24  # characters

Lines = list[tuple[int, str]]


def stream_lines(stream: IO[bytes], source: Path | str) -> Lines:
    """As `read_lines`, from an open stream that messages call `source`."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    lines = []
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
            if "\0" in line or len(line) == MAX_LINE:
                raise CrError(f"{source}:{number}: is not UTF-8 text with lines under {MAX_LINE} characters")
            if line := line.strip():
                lines.append((number, line))
    except UnicodeDecodeError as error:
        raise CrError(f"{source}: is not UTF-8 text; save it as UTF-8") from error
    finally:
        text.detach()
    return lines


def read_lines(path: Path | str) -> Lines:
    """The lines that are not blank, stripped, each with its number."""
    try:
        with open(path, "rb") as stream:
            return stream_lines(stream, path)
    except OSError as error:
        raise CrError(f"{path}: {error.strerror}") from error


def split_entry(line: str) -> tuple[str, str]:
    """The id of a table's line and the rest, which may be empty."""
    key, *value = line.split(maxsplit=1)
    return key, "".join(value)


def read_ids(path: Path) -> list[str]:
    """The first field of each line."""
    return [split_entry(line)[0] for _, line in read_lines(path)]


def parse_table(lines: Lines, source: Path | str) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, line in lines:
        key, value = split_entry(line)
        if key in table:
            raise CrError(f"{source}:{number}: duplicate id {key}")
        table[key] = value
    return table


def read_table(path: Path | str) -> dict[str, str]:
    """Entries in the order of the file. An id that appears twice is an error."""
    return parse_table(read_lines(path), path)


def check_id(key: str, source: Path | str) -> None:
    if key.split() != [key] or not key.isprintable():
        raise CrError(f"{source}: {key!r} cannot be an id, which is printable text without spaces")


def write_lines(path: Path | str, lines: Iterable[str]) -> None:
    with atomic_file(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as stream:
        for line in lines:
            try:
                if "\n" in line or "\r" in line:
                    raise ValueError
                stream.write(line + "\n")
            except ValueError as error:
                raise CrError(f"{path}: {line!r} cannot be written as one line of UTF-8") from error


def write_table(path: Path | str, table: Mapping[str, object]) -> None:
    """Sorted as by `LC_ALL=C sort`, which for UTF-8 is the order of code points."""
    for key in table:
        check_id(key, path)
    write_lines(path, (f"{key} {table[key]}".rstrip() for key in sorted(table)))
