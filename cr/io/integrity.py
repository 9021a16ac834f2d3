"""Checking large files against their digests, without reading them at every start."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

SMALL = 1 << 22  # bytes; such a file is read each time
SETTLED = 2  # seconds after its last change, before which a file's times could stay the same through another


def user_cache(name: str) -> Path:
    """One of cr's folders in the user's cache, which may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "cr", name)


def has_digest(path: Path, wanted: str) -> bool:
    """Whether a file has this SHA-256.

    A large file that passes leaves an empty note in the user's cache, named for its place on the disk and its times.
    Any write or copy changes those, and the file is then read again.
    """
    status = path.stat()
    identity = wanted, status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    cache = user_cache("checked")
    note = cache / hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
    if os.path.exists(note):
        return True
    settled = time.time() - status.st_ctime > SETTLED
    with path.open("rb") as stream:
        if hashlib.file_digest(stream, "sha256").hexdigest() != wanted:
            return False
    if status.st_size > SMALL and settled:
        with suppress(OSError):  # without a cache, every start reads the file
            cache.mkdir(parents=True, exist_ok=True)
            note.touch()
    return True
