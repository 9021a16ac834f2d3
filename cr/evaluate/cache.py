"""Results that were computed before, found by the content of everything that they depend on."""

import hashlib
import json
import logging
import secrets
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from cr.io.atomic import atomic_file

log = logging.getLogger(__name__)

VERSION = 1  # raise it with any change to what a metric, the alignment or a recogniser gives
PACKAGES = ("cr", "ctranslate2", "pesq", "py3langid", "pystoi", "resemblyzer", "speechmos")


def fingerprint(*parts: object) -> str:
    """A digest of arrays, and of anything whose `repr` is its whole content."""
    shown = [hashlib.sha256(part.tobytes()).digest() if isinstance(part, np.ndarray) else part for part in parts]
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:32]


class Cache:
    """A folder of JSON files, each written once under a new name, so that jobs can share it without locks."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._versions = fingerprint(VERSION, *map(version, PACKAGES))
        self._values: dict[str, Any] = {}
        self._unsaved: dict[str, Any] = {}
        self._seen: set[Path] = set()

    def many(self, identities: Sequence[tuple], compute: Callable[[list[int]], Sequence[Any]]) -> list[Any]:
        """A value for each identity. `compute` gets the indices of the unknown ones, if there are any."""
        keys = [fingerprint(*identity) for identity in identities]
        if unknown := {key: index for index, key in enumerate(keys) if key not in self._values}:
            found = dict(zip(unknown, compute(list(unknown.values())), strict=True))
            self._values |= found
            self._unsaved |= found
        return [self._values[key] for key in keys]

    def one(self, identity: tuple, compute: Callable[[], Any]) -> Any:
        return self.many([identity], lambda _: [compute()])[0]

    def save(self) -> None:
        """Write what is new here."""
        if self._unsaved:
            path = self.folder / f"{self._versions}-{secrets.token_hex(8)}.cache"
            with atomic_file(path) as temporary:
                temporary.write_text(json.dumps(self._unsaved))
            self._seen.add(path)
            self._unsaved = {}

    def load(self) -> None:
        """Read what other jobs and earlier runs have written. A damaged file only costs its work again."""
        for path in sorted(set(self.folder.glob(f"{self._versions}-*.cache")) - self._seen):
            self._seen.add(path)
            try:
                self._values.update(json.loads(path.read_bytes()))
            except OSError, ValueError, TypeError:
                log.warning("%s: cannot be read, so its scores are computed again; you may delete it", path)
