"""Outputs that appear whole or not at all, and never in place of someone else's folder."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cr.errors import CrError

MARKER = ".cr"


def _temporary_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".tmp-{secrets.token_hex(6)}{path.suffix[:16]}")


@contextmanager
def atomic_file(path: Path | str) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, renamed to `path` on success. A device is written in place."""
    if os.path.isdir(path):
        raise CrError(f"{path}: is a folder, where a file is to be written")
    if os.path.exists(path) and not os.path.isfile(path):
        yield Path(path)
        return
    target = Path(os.path.realpath(path))
    temporary = _temporary_beside(target)
    try:
        yield temporary
        temporary.replace(target)
    except OSError as error:
        if isinstance(error, BrokenPipeError) or str(error.filename or temporary) != str(temporary):
            raise
        raise CrError(f"{path}: cannot write: {error.strerror or error}") from error
    finally:
        temporary.unlink(missing_ok=True)


def _refuse_foreign(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise CrError(f"{path}: is a file, where a folder is to be written")
    names = os.listdir(path) if path.exists() else []
    if names and MARKER not in names:
        raise CrError(f"{path}: is not empty and cr did not make it; name another folder")


def claim_dir(path: Path | str) -> Path:
    """Create a folder and mark it as cr's own. A folder that holds other people's files is refused."""
    path = Path(path)
    _refuse_foreign(path)
    path.mkdir(parents=True, exist_ok=True)
    (path / MARKER).touch()
    return path


@contextmanager
def atomic_dir(path: Path | str) -> Iterator[Path]:
    """Yield a hidden folder that takes the place of `path` on success, if that is missing, empty or cr's own."""
    _refuse_foreign(Path(path))
    target = Path(os.path.realpath(path))
    temporary, previous = claim_dir(_temporary_beside(target)), _temporary_beside(target)
    try:
        yield temporary
        _refuse_foreign(target)
        if target.exists():
            target.rename(previous)
        temporary.rename(target)
    finally:
        if previous.exists() and not target.exists():
            previous.rename(target)
        shutil.rmtree(temporary, ignore_errors=True)
        shutil.rmtree(previous, ignore_errors=True)
