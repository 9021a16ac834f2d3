"""Stamps say what each product of a step was made from, so that no later step builds on a stale or unfinished one.

A product is a file or a model's part, such as `data/test_rev/wav.scp` or `exp/twin/network`. Its stamp lies beside it
as `.<name>.stamp`, or `.<name>.unfinished` until the step renames that. A product without a stamp is the user's own.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

from cr.dsp.features import FbankOptions
from cr.errors import CrError
from cr.io.atomic import atomic_file, claim_dir
from cr.io.entries import files_of, source_of
from cr.io.model import DICTIONARY, NETWORK, claim_model, open_part
from cr.io.options import flag, stage_of
from cr.io.streams import is_pipe, split_offset
from cr.io.text import read_table
from cr.systems.interface import System
from cr.systems.options import CopyOptions, SystemOptions
from cr.systems.registry import all_systems, find_system, system_of
from cr.systems.settings import Settings

VERSION = 1
TABLES = ("wav.scp", "segments", "text", "utt2spk", "utt2clean", "utt2snr")
FRAMING = ("sample_frequency", "frame_length", "frame_shift", "snip_edges")


def _affecting(options: type, first: int, last: int) -> list[str]:
    return [field.name for field in fields(options) if first <= stage_of(field) <= last]


# Steps that serve every system: the stage of each, and the settings that its product depends on.
SHARED_STEPS: dict[str, tuple[int, Sequence[str]]] = {
    "degrade": (1, _affecting(SystemOptions, 1, 1)),
    "degrade_train": (1, _affecting(CopyOptions, 1, 1)),
    "make_feats": (2, [field.name for field in fields(FbankOptions)]),
    "align": (2, FRAMING),
    "mask": (7, FRAMING),
    "outside": (8, ()),
    "score": (8, ()),
}
DAMAGING = ("degrade_train", "train", "train_refiner")  # the steps that read the file of --mixture
# Steps of one system: the stage of each, and the first and last stage of the options that its product depends on.
SYSTEM_STEPS = {
    "train": (3, 1, 4),
    "build_dictionary": (4, 4, 4),
    "train_refiner": (4, 4, 4),
    "compute_affinities": (5, 5, 5),
    "viterbi": (6, 6, 6),
    "resynthesise": (7, 7, 7),
    "enhance": (7, 5, 7),
    **{str(stage): (stage, stage, stage) for stage in range(9)},  # a user's own step gives its stage for a name
}


def _dependencies(step: str, system: type[System] | None) -> tuple[int, Sequence[str]]:
    """A step's stage, and the settings that its product depends on beyond those of its inputs."""
    if step in SHARED_STEPS:
        return SHARED_STEPS[step]
    if step not in SYSTEM_STEPS:
        raise CrError(f"{step} is not one of our steps; for your own, give the number of its stage, from 0 to 8")
    stage, first, last = SYSTEM_STEPS[step]
    return stage, _affecting(system.Options, first, last) if system else ()


def _beside(product: Path, suffix: str) -> Path:
    return product.with_name(f".{product.name}.{suffix}")


def read_stamp(product: Path) -> dict[str, Any] | None:
    for path in (_beside(product, "unfinished"), _beside(product, "stamp")):
        if path.is_file():
            try:
                if (stamp := json.loads(path.read_bytes()))["version"] == VERSION:
                    return stamp
            except ValueError, KeyError, TypeError:
                pass
            raise CrError(f"{path}: is not a stamp of this release; make {product} again")
    return None


def _status(file: str) -> tuple[int, int] | None:
    return ((status := os.stat(file)).st_size, status.st_mtime_ns) if os.path.isfile(file) else None


def _evidence(path: Path) -> Iterator[object]:
    """A step is deterministic, so its stamp stands for its bulk. Other audio is known by its size and time."""
    yield (stamp := read_stamp(path))
    if path.name == "wav.scp":
        yield from (table.read_bytes() for name in TABLES if (table := path.with_name(name)).is_file())
        yield from (_status(str(source_of(entry))) for entry in (() if stamp else read_table(path).values()))
    elif stamp and path.name == "feats.scp":
        ours = path.parent / "feats" / "all.scp"
        if ours.is_file() and ours.read_bytes() != path.read_bytes():  # another program has replaced it
            yield path.read_bytes()
    elif (path / "part.json").is_file():
        yield (path / "part.json").read_bytes()
    elif path.is_dir():
        yield from ((str(file.relative_to(path)), _status(str(file))) for file in sorted(path.rglob("[!.]*")))
    elif not stamp:
        with path.open("rb") as stream:
            yield hashlib.file_digest(stream, "sha256").digest()


def _behind(path: Path) -> str:
    """A digest of the files that the commands and archive entries of a user's wav.scp read. Empty if there are none."""
    if path.name != "wav.scp" or read_stamp(path):
        return ""
    entries = (e for e in map(source_of, read_table(path).values()) if is_pipe(e) or split_offset(e)[1] is not None)
    files = [_status(str(file)) for entry in entries for file in files_of(entry)]
    return hashlib.sha256(repr(files).encode()).hexdigest() if files else ""


def _is_made(product: Path, wanted: dict[str, Any]) -> bool:
    """Whether the product is whole, and was made as the `wanted` stamp says.

    The user's own product will do, unless a note asks for something in particular.
    """
    if not product.exists() or _beside(product, "unfinished").exists():
        return False
    if not (stamp := read_stamp(product)):
        return not wanted["note"]
    stamp.setdefault("behind", wanted["behind"])  # release 0.2 did not look behind commands
    return all(stamp.get(name, "") == wanted[name] for name in ("settings", "note", "inputs", "behind"))


class Stamps:
    """One look at the disk. Without `settings`, those are not compared."""

    def __init__(self, settings: Settings | None) -> None:
        self.settings = settings
        self._digest = cache(lambda path: hashlib.sha256(repr(list(_evidence(path))).encode()).hexdigest())
        self._behind = cache(_behind)

    def _present(self, stamp: dict[str, Any]) -> list[dict[str, Any]]:
        """Today's settings for the system that made a product. A stamp that does not say may be of any system."""
        if not self.settings:
            return []
        if "system" not in stamp:
            return [self.settings.values(system) for system in all_systems().values()]
        return [self.settings.values(find_system(stamp["system"]) if stamp["system"] else None)]

    def _check_origin(self, product: Path) -> None:
        """Inputs that have since been deleted, as to save space, are no fault."""
        if not (stamp := read_stamp(product)):
            return
        again = f"run again from stage {stamp['stage']}"
        sources = {Path(os.path.normpath(product.parent.resolve() / name)): name for name in stamp["inputs"]}
        for source in filter(Path.exists, sources):
            self._check_origin(source)
        present = self._present(stamp)
        for name, value in stamp["settings"].items():
            if (now := [values[name] for values in present if name in values]) and value not in now:
                raise CrError(
                    f"{product}: was made with {flag(name)}={value}, not {now[0]}; give the same --config, or {again}"
                )
        for source in filter(Path.exists, sources):
            behind = stamp.get("behind", {}).get(sources[source])
            if self._digest(source) != stamp["inputs"][sources[source]] or (behind and behind != self._behind(source)):
                raise CrError(f"{product}: was made from an earlier {source}; {again}")

    def check(self, product: Path) -> None:
        """Raise unless the product is whole and up to date, as are those that it was made from."""
        if _beside(product, "unfinished").exists() and (stamp := read_stamp(product)):
            raise CrError(f"{product}: was not finished; run again from stage {stamp['stage']}")
        if not product.exists():
            raise CrError(f"{product}: no such file or folder; an earlier stage may have yet to make it")
        self._check_origin(product)

    def begin(
        self,
        step: str,
        product: Path,
        inputs: Sequence[Path],
        system: type[System] | None = None,
        note: str = "",
        reuse: bool = False,
    ) -> bool:
        """Check the inputs, and only then mark the product as unfinished. `system` is that of a model to be trained.

        With `reuse`, a product that is up to date is left as it is, and the answer is False.
        """
        settings = self.settings or Settings()
        inputs = [path / "wav.scp" if (path / "wav.scp").exists() else path for path in inputs]
        for path in inputs:
            self.check(path)
        trained = system
        if not system and step not in SHARED_STEPS:
            models = (open_part(path.parent, NETWORK) for path in inputs if path.name in (NETWORK, DICTIONARY))
            system = next(map(system_of, models), None)
        (stage, names), config = _dependencies(step, system), settings.of(system)
        if step in DAMAGING and (mixture := getattr(config, "mixture", "")):
            self.check(Path(mixture))
            inputs = [*inputs, Path(mixture)]
        sources = {os.path.relpath(path.resolve(), product.parent.resolve()): path.resolve() for path in inputs}
        stamp = {
            "version": VERSION,
            "stage": stage,
            "system": system.name if system else "",
            "settings": {name: getattr(config, name) for name in names},
            "note": note,
            "inputs": {name: self._digest(path) for name, path in sources.items()},
            "behind": {name: digest for name, path in sources.items() if (digest := self._behind(path))},
        }
        if reuse and _is_made(product, stamp):
            return False
        if trained:
            claim_model(product.parent, trained.name)
        if step != "make_feats":
            claim_dir(product.parent)
        with atomic_file(_beside(product, "unfinished")) as temporary:
            temporary.write_text(json.dumps(stamp, indent=1))
        _beside(product, "stamp").unlink(missing_ok=True)
        return True
