"""The record of what cr wrote into a folder, which tells its files from the user's.

The record is the JSON file `.cr`. It gives each file's path within the folder, and a digest of its content.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from cr.errors import CrError

MARKER = ".cr"
VERSION = 1
DATA, DAMAGED, RESTORED, MODEL = "a data directory", "damaged speech", "restored speech", "a model"
# What a folder holds, where its record does not say. The first row whose files are all there counts.
SIGNS = (
    (("network/part.json",), MODEL),
    (("utt2condition", "wav"), DAMAGED),
    (("restored.conf", "wav"), RESTORED),
    (("wav.scp",), DATA),
)


class Owner(Enum):
    NOBODY = auto()  # there is no such file
    CR = auto()  # cr wrote it, and nobody has changed it
    CHANGED = auto()  # cr wrote it, and somebody changed it
    USER = auto()
    UNKNOWN = auto()  # it was there before the folder had a record


def digest(path: Path) -> str:
    """Of a file's content, or of where a link points. Unlike a time, it is the same in a copy of the folder."""
    if path.is_symlink():
        return f"link to {os.readlink(path)}"
    if not path.is_file():
        return "not a file"
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:24]


def _visible_files(folder: Path, prefix: str = "") -> Iterator[str]:
    """Paths within a folder, without those of inner folders that have a record of their own."""
    for entry in os.scandir(folder / prefix):
        if entry.name.startswith("."):
            continue
        if not entry.is_dir(follow_symlinks=False):
            yield prefix + entry.name
        elif not os.path.exists(os.path.join(entry, MARKER)):
            yield from _visible_files(folder, f"{prefix}{entry.name}/")


@dataclass
class Record:
    """`files` has the digests that count as cr's for each path, and none if the file's origin is unknown.

    A path has two digests only while it is being replaced, so that a run that is killed then can be repeated.
    """

    folder: Path
    kind: str = ""
    files: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Record:
        """An empty `.cr` says only that cr made the folder, so the origin of every file there is unknown."""
        marker, record = folder / MARKER, cls(folder)
        if marker.is_file() and (content := marker.read_bytes()):
            try:
                if (facts := json.loads(content))["version"] != VERSION:
                    raise CrError(f"{marker}: has format version {facts['version']}, and this release reads {VERSION}")
                record = cls(folder, str(facts["kind"]), {name: list(own) for name, own in facts["files"].items()})
                if any(name.startswith("/") or ".." in name.split("/") for name in record.files):
                    raise ValueError("it names a file outside the folder")
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise CrError(f"{marker}: is corrupt ({error}); empty it, or name another folder") from error
        elif folder.is_dir():
            record.files = {name: [] for name in _visible_files(folder)}
        signs = (kind for names, kind in SIGNS if all((folder / name).exists() for name in names))
        record.kind = record.kind or next(signs, "")
        return record

    def encode(self) -> bytes:
        return json.dumps({"version": VERSION, "kind": self.kind, "files": self.files}, sort_keys=True).encode()

    def owner(self, name: str) -> Owner:
        if not os.path.lexists(self.folder / name):
            return Owner.NOBODY
        if name not in self.files:
            inner = next((path for path in Path(name).parents[:-1] if (self.folder / path / MARKER).exists()), None)
            if inner is None:
                return Owner.USER
            own = Path(name).relative_to(inner).as_posix()
            return Owner.CR if own == MARKER else Record.read(self.folder / inner).owner(own)
        if not self.files[name]:
            return Owner.UNKNOWN
        return Owner.CR if digest(self.folder / name) in self.files[name] else Owner.CHANGED


def refuse_inputs(out: Path | str, inputs: Iterable[Path | str | None]) -> None:
    """Raise if the file or folder `out` is, or holds, any of the `inputs`."""
    if not os.path.exists(out):
        return
    target = os.path.join(os.path.realpath(out), "")
    for source in filter(None, inputs):
        if (real := os.path.join(os.path.realpath(source), "")) == target:
            raise CrError(f"{out}: is the input; name another")
        if real.startswith(target):
            raise CrError(f"{out}: holds the input {source}; name another folder")
