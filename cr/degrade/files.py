"""Files of conditions: `name effects...` lines, or `name share effects...` in a training mixture."""

import math
import shlex
from pathlib import Path

from cr.degrade.conditions import Effect, parse_effect
from cr.errors import CrError
from cr.io.text import parse_table, read_lines

DEFAULT_MIXTURE = Path(__file__).with_name("mixture.conf")


def read_words(path: Path | str) -> dict[str, list[str]]:
    """Each name's words. As in a shell, quotes keep spaces within a word, and `#` begins a comment."""
    lines = [(number, line.strip()) for number, line in read_lines(path) if line.partition("#")[0].strip()]
    if not lines:
        raise CrError(f"{path}: holds no condition")
    words = {}
    for name, rest in parse_table(lines, path).items():
        try:
            words[name] = shlex.split(rest, comments=True)
        except ValueError as error:
            raise CrError(f"{path}: {name}: {str(error).lower()}") from error
    return words


def _effects(words: list[str], name: str, path: Path | str) -> list[Effect]:
    try:
        if not words:
            raise CrError("names no effect")
        return [parse_effect(word) for word in words]
    except CrError as error:
        raise CrError(f"{path}: {name}: {error}") from error


def read_conditions(path: Path | str) -> dict[str, list[Effect]]:
    return {name: _effects(words, name, path) for name, words in read_words(path).items()}


def read_mixture(path: Path | str) -> dict[str, tuple[float, list[Effect]]]:
    """Each condition's share and effects."""
    mixture = {}
    for name, words in read_words(path).items():
        try:
            share = float(words[0])
        except IndexError, ValueError:
            share = math.nan
        if not 0 < share < math.inf:
            raise CrError(f"{path}: {name}: expected a positive share after the name")
        mixture[name] = share, _effects(words[1:], name, path)
    return mixture
