"""Kaldi's option files: one `--name=value` per line, and comments after `#`."""

import dataclasses
import difflib
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from cr.errors import CrError
from cr.io.text import read_lines

Options = TypeVar("Options")

BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
KINDS = {bool: "true or false", int: "a whole number", float: "a finite number"}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_ranges(options: object, ranges: Mapping[str, tuple[float, float]]) -> None:
    for name, (lowest, highest) in ranges.items():
        if not lowest <= getattr(options, name) <= highest:
            raise CrError(f"{flag(name)} must lie between {lowest} and {highest}")


def split_option(text: str, source: Path | str) -> tuple[str, str]:
    """`--a-b=c` as ("a_b", "c"). A bare `--a-b` has the value "true"."""
    match = re.fullmatch(r"--(\w[\w.-]*)\s*(?:=(.*))?", text)
    if not match:
        raise CrError(f"{source}: expected --name=value, found {text[:80]!r}")
    value = "true" if match[2] is None else re.sub(r"""^(["'])(.*)\1$""", r"\2", match[2].strip())
    return match[1].lower().replace("-", "_"), value


def read_options(path: Path | str) -> dict[str, str]:
    """Values by name, with `_` for `-`. As in Kaldi, the last of a repeated option counts."""
    lines = ((number, line.partition("#")[0].strip()) for number, line in read_lines(path))
    return dict(split_option(line, f"{path}:{number}") for number, line in lines if line)


def _convert(kind: type, text: str) -> Any:
    value = BOOLEANS[text.lower()] if kind is bool else kind(text)
    if kind in (int, float) and not math.isfinite(value):
        raise ValueError
    return value


def parse_options(cls: type[Options], values: Mapping[str, str], source: Path | str) -> Options:
    """Fill a dataclass of bool, int, float and str fields. Messages call the origin of the values `source`."""
    hints = get_type_hints(cls)
    kinds = {field.name: hints[field.name] for field in dataclasses.fields(cls)}  # type: ignore[arg-type]
    converted = {}
    for name, text in values.items():
        if name not in kinds:
            hint = "".join(f"; did you mean {flag(near)}?" for near in difflib.get_close_matches(name, kinds, 1))
            raise CrError(f"{source}: unknown option {flag(name)}{hint}")
        try:
            converted[name] = _convert(kinds[name], text)
        except (KeyError, ValueError, OverflowError) as error:
            raise CrError(f"{source}: {flag(name)}={text} must be {KINDS[kinds[name]]}") from error
    try:
        return cls(**converted)
    except CrError as error:
        raise CrError(f"{source}: {error}") from error


def load_options(cls: type[Options], path: Path | str | None) -> Options:
    """The defaults, changed by the file if there is one."""
    return cls() if path is None else parse_options(cls, read_options(path), path)


def format_options(options: Any) -> str:
    """The text of an option file that `load_options` reads back."""
    values = dataclasses.asdict(options).items()
    return "".join(f"{flag(name)}={str(v).lower() if isinstance(v, bool) else v}\n" for name, v in values)
