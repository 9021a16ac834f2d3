"""Kaldi's option files: one `--name=value` per line, and comments after `#`."""

import dataclasses
import difflib
import math
import re
from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

from cr.errors import CrError
from cr.io.text import read_lines

BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
KINDS = {bool: "true or false", int: "a whole number", float: "a finite number"}


class Stage(IntEnum):
    """The stages of a recipe that an option can affect. Those before AFFINITIES make the model."""

    DAMAGE = 1
    FEATURES = 2
    TRAINING = 3
    DICTIONARY = 4
    AFFINITIES = 5
    SEARCH = 6
    SYNTHESIS = 7


def option[Value: (bool, int, float, str)](
    default: Value, help: str, stage: Stage = Stage.TRAINING, limits: tuple[float, float] | None = None
) -> Value:
    """Declare a field of a system's options. Its checks, the recipes' stamps and the manual all follow from this.

        join_cost: float = option(0.1, "The cost of any join.", Stage.SEARCH, (0, math.inf))

    `stage` is the first stage whose output changes with the value. From AFFINITIES on, it may change after training.
    """
    return dataclasses.field(default=default, metadata={"help": help, "stage": stage, "limits": limits})


def stage_of(field: dataclasses.Field) -> Stage:
    return field.metadata.get("stage", Stage.TRAINING)


def check_limits(field: dataclasses.Field, value: Any) -> None:
    if limits := field.metadata.get("limits"):
        _check_range(field.name, value, *limits)


def _check_range(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        allowed = f"be at least {lowest}" if highest == math.inf else f"lie between {lowest} and {highest}"
        raise CrError(f"{flag(name)} must {allowed}")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_ranges(options: object, ranges: Mapping[str, tuple[float, float]]) -> None:
    for name, (lowest, highest) in ranges.items():
        _check_range(name, getattr(options, name), lowest, highest)


def split_option(text: str, source: Path | str) -> tuple[str, str]:
    """`--a-b=c` as ("a_b", "c"). A bare `--a-b` has the value "true"."""
    match = re.fullmatch(r"--(\w[\w.-]*)\s*(?:=(.*))?", text)
    if not match:
        raise CrError(f"{source}: expected --name=value, found {text[:80]!r}")
    value = "true" if match[2] is None else re.sub(r"""^(["'])(.*)\1$""", r"\2", match[2].strip())
    return match[1].lower().replace("-", "_"), value


def read_option_lines(path: Path | str) -> list[tuple[str, str]]:
    """Each line's name, with `_` for `-`, and its value."""
    lines = ((number, line.partition("#")[0].strip()) for number, line in read_lines(path))
    return [split_option(line, f"{path}:{number}") for number, line in lines if line]


def read_options(path: Path | str) -> dict[str, str]:
    """Values by name. As in Kaldi, the last of a repeated option counts."""
    return dict(read_option_lines(path))


def convert(kind: type, name: str, text: str) -> Any:
    """The value of an option of type bool, int, float or str."""
    try:
        value = BOOLEANS[text.lower()] if kind is bool else kind(text)
        if kind in (int, float) and not math.isfinite(value):
            raise ValueError
    except (KeyError, ValueError, OverflowError) as error:
        raise CrError(f"{flag(name)}={text} must be {KINDS[kind]}") from error
    return value


def unknown_option(name: str, known: Iterable[str]) -> CrError:
    hint = "".join(f"; did you mean {flag(near)}?" for near in difflib.get_close_matches(name, list(known), 1))
    return CrError(f"unknown option {flag(name)}{hint}")


@cache
def option_types(cls: type) -> dict[str, type]:
    hints = get_type_hints(cls)
    return {field.name: hints[field.name] for field in dataclasses.fields(cls)}


def parse_options[Options](cls: type[Options], values: Mapping[str, str], source: Path | str) -> Options:
    """Fill a dataclass of bool, int, float and str fields. Messages call the origin of the values `source`."""
    kinds = option_types(cls)  # type: ignore[arg-type]
    try:
        if unknown := [name for name in values if name not in kinds]:
            raise unknown_option(unknown[0], kinds)
        return cls(**{name: convert(kinds[name], name, text) for name, text in values.items()})
    except CrError as error:
        raise CrError(f"{source}: {error}") from error


def load_options[Options](cls: type[Options], path: Path | str | None) -> Options:
    """The defaults, changed by the file if there is one."""
    return cls() if path is None else parse_options(cls, read_options(path), path)


def format_value(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def format_options(options: Any) -> str:
    """The text of an option file that `load_options` reads back."""
    return "".join(f"{flag(name)}={format_value(value)}\n" for name, value in dataclasses.asdict(options).items())
