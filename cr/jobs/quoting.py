"""From arguments to one job's shell command, by run.pl's rules, except that paths which exist stay as they are."""

import os
import re
import shlex
from collections.abc import Sequence

BEFORE_PATH = ":,= "


def _existing_path(text: str, variable: str | None) -> str:
    """The longest start of `text` that names a folder, or a file without the job variable in its own name."""
    for end in reversed([match.start() for match in re.finditer(r"[/,]|\Z", text)]):
        path = text[:end]
        numbered = variable is not None and variable in os.path.basename(path)
        if os.path.isdir(path) or ("/" in path and not numbered and os.path.exists(path)):
            return path
    return ""


def _split(argument: str, variable: str | None) -> list[str]:
    """Alternating pieces: text for the shell, a path that the shell or the job number would change, text, ..."""
    pieces, position = [""], 0
    while position < len(argument):
        may_start = position == 0 or argument[position - 1] in BEFORE_PATH
        path = _existing_path(argument[position:], variable) if may_start else ""
        if path and (shlex.quote(path) != path or (variable and variable in path)):
            pieces += [path, ""]
        else:
            pieces[-1] += path or argument[position]
        position += len(path) or 1
    return pieces


def _number(text: str, variable: str | None, job: int) -> str:
    return text.replace(variable, str(job)) if variable else text


def job_path(path: str, variable: str | None, job: int) -> str:
    """Put the job's number in a path."""
    return "".join(piece if i % 2 else _number(piece, variable, job) for i, piece in enumerate(_split(path, variable)))


def job_command(arguments: Sequence[str], variable: str | None, job: int) -> str:
    """An argument without spaces is shell syntax. One with spaces gets double quotes, or single if it holds some."""
    words = []
    for argument in arguments:
        pieces = _split(argument, variable)
        quote = "" if re.fullmatch(r"\S+", argument) else "'" if '"' in "".join(pieces[::2]) else '"'
        pieces[::2] = [quote + _number(text, variable, job) + quote if text else "" for text in pieces[::2]]
        pieces[1::2] = map(shlex.quote, pieces[1::2])
        words.append("".join(pieces) or '""')
    return " ".join(words)
