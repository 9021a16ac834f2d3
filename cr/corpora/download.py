"""Fetching the free corpora."""

import http.client
import logging
import shutil
import subprocess
import urllib.error
import urllib.request
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from cr.errors import CrError
from cr.io.atomic import atomic_dir, claim_dir, lock_dir

log = logging.getLogger(__name__)

GRID_URL = "https://zenodo.org/records/3625687/files/audio_25k.zip"
PROMPT_PACKAGES = ("asterisk-core-sounds-en-g722", "asterisk-core-sounds-en")
PROMPTS = Path("usr/share/asterisk/sounds/en_US_f_Allison")  # within those


def _fetch(url: str, part: Path) -> None:
    """Download to `part`, continuing from what it already holds if the server can."""
    have = part.stat().st_size if part.exists() else 0
    try:
        request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
        with urllib.request.urlopen(request, timeout=60) as response:
            have = have if response.status == 206 else 0
            total = have + int(response.headers.get("Content-Length", 0))
            with (
                part.open("ab" if have else "wb") as file,
                tqdm.wrapattr(file, "write", total=total, initial=have, desc=part.stem, disable=None) as counted,
            ):
                shutil.copyfileobj(response, counted)
    except (OSError, ValueError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError) and error.code == 416:
            return  # the file was already whole
        raise CrError(f"{url}: cannot be downloaded: {error}") from error
    if part.stat().st_size < total:
        raise CrError(f"{url}: the download broke off; run this again to continue it")


def download_grid(folder: Path, url: str = GRID_URL) -> None:
    """Leave every talker's audio in `folder/audio_25k`."""
    audio, part = claim_dir(folder) / "audio_25k", folder / "audio_25k.zip.part"
    with lock_dir(folder):
        if audio.exists():
            log.info("%s is already there", audio)
            return
        _fetch(url, part)
        try:
            with zipfile.ZipFile(part) as archive, atomic_dir(audio, "a corpus") as temporary:
                for member in archive.infolist():
                    parts = PurePosixPath(member.filename).parts
                    if not member.is_dir() and not any(name.startswith((".", "__MACOSX")) for name in parts):
                        member.filename = member.filename.removeprefix("audio_25k/")
                        archive.extract(member, temporary)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            part.unlink()
            raise CrError(f"{url}: is not a sound zip file: {error}") from error
        part.unlink()


def _run(command: list[str], folder: Path) -> None:
    if not shutil.which(command[0]):
        raise CrError(
            f"{command[0]} is missing; unpack Debian's {' and '.join(PROMPT_PACKAGES)} into one folder yourself"
        )
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if result.returncode:
        reason = result.stderr.strip().rpartition("\n")[2]
        raise CrError(f"`{' '.join(command)}` failed (is `apt-get update` due?): {reason}")


def download_prompts(folder: Path) -> None:
    """Unpack Debian's packages of the prompts into `folder`. Nothing is installed, so root is not needed."""
    if (folder / PROMPTS.parent).is_dir():
        log.info("%s is already there", folder)
        return
    with atomic_dir(folder, "a corpus") as temporary:
        _run(["apt-get", "download", *PROMPT_PACKAGES], temporary)
        for package in sorted(temporary.glob("*.deb")):
            _run(["dpkg-deb", "-x", package.name, "."], temporary)
            package.unlink()
