"""Stamps say what each product of a step was made from, so that no later step builds on a stale or unfinished one.

A product is a file or a model's part, such as `data/test_rev/wav.scp` or `exp/twin/network`. Its stamp lies beside it
as `.<name>.stamp`, or `.<name>.unfinished` until the step renames that. A product without a stamp is the user's own.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from cr.config import ADJUSTABLE, FEATURES, FIXED, Config
from cr.errors import CrError
from cr.io.atomic import atomic_file, claim_dir
from cr.io.model import DICTIONARY, NETWORK, claim_model, open_part
from cr.io.options import flag
from cr.io.text import read_table

VERSION = 1
TABLES = ("wav.scp", "segments", "text", "utt2spk", "utt2clean", "utt2snr")
AFFINITY = ("candidates", "label_weight", "pitch_weight", "hop", "shortlist")
SEARCH = ("join_cost", "join_distance_cost", "gamma", "euclidean_gamma")
SYNTHESIS = ("refine", "fall_back")
FRAMING = ("sample_frequency", "frame_length", "frame_shift", "snip_edges")
# For each step: its stage, and the settings that its product depends on beyond those of its inputs.
# Of these, only those that concern the kind of model count.
STEPS = {
    "degrade": (1, ("seed", "sample_frequency")),
    "degrade_train": (1, ("seed", "sample_frequency", "speeds", "copies", "mixture")),
    "make_feats": (2, FEATURES),
    "align": (2, FRAMING),
    "train": (3, sum(FIXED.values(), ())),
    "build_dictionary": (4, ()),
    "train_refiner": (4, ()),
    "compute_affinities": (5, AFFINITY),
    "viterbi": (6, SEARCH),
    "resynthesise": (7, SYNTHESIS),
    "enhance": (7, AFFINITY + SEARCH + SYNTHESIS),
    "mask": (7, FRAMING),
    "score": (8, ()),
}


def _beside(product: Path, suffix: str) -> Path:
    return product.with_name(f".{product.name}.{suffix}")


def _read_stamp(product: Path) -> dict[str, Any] | None:
    for path in (_beside(product, "unfinished"), _beside(product, "stamp")):
        if path.is_file():
            try:
                if (stamp := json.loads(path.read_bytes()))["version"] == VERSION:
                    return stamp
            except (ValueError, KeyError, TypeError):
                pass
            raise CrError(f"{path}: is not a stamp of this release; make {product} again")
    return None


def _status(file: str) -> tuple[int, int] | None:
    return ((status := os.stat(file)).st_size, status.st_mtime_ns) if os.path.isfile(file) else None


def _evidence(path: Path) -> Iterator[object]:
    """A step is deterministic, so its stamp stands for its bulk. Other audio is known by its size and time."""
    yield (stamp := _read_stamp(path))
    if path.name == "wav.scp":
        yield from (table.read_bytes() for name in TABLES if (table := path.with_name(name)).is_file())
        yield from map(_status, () if stamp else read_table(path).values())
    elif (path / "part.json").is_file():
        yield (path / "part.json").read_bytes()
    elif path.is_dir():
        yield from ((str(file.relative_to(path)), _status(str(file))) for file in sorted(path.rglob("[!.]*")))
    elif not stamp:
        with path.open("rb") as stream:
            yield hashlib.file_digest(stream, "sha256").digest()


class Stamps:
    """One look at the disk. Without a `config`, settings are not compared."""

    def __init__(self, config: Config | None) -> None:
        self.config = config
        self.settings = asdict(config) if config else {}
        self._digest = cache(lambda path: hashlib.sha256(repr(list(_evidence(path))).encode()).hexdigest())

    def _check_origin(self, product: Path) -> None:
        """Inputs that have since been deleted, as to save space, are no fault."""
        if not (stamp := _read_stamp(product)):
            return
        again = f"run again from stage {stamp['stage']}"
        sources = {Path(os.path.normpath(product.parent.resolve() / name)): d for name, d in stamp["inputs"].items()}
        for source in filter(Path.exists, sources):
            self._check_origin(source)
        for name, value in stamp["settings"].items():
            if self.settings.get(name, value) != value:
                raise CrError(
                    f"{product}: was made with {flag(name)}={value}, not {self.settings[name]}; "
                    f"give the same --config, or {again}"
                )
        for source in filter(Path.exists, sources):
            if self._digest(source) != sources[source]:
                raise CrError(f"{product}: was made from an earlier {source}; {again}")

    def check(self, product: Path) -> None:
        """Raise unless the product is whole and up to date, as are those that it was made from."""
        if _beside(product, "unfinished").exists() and (stamp := _read_stamp(product)):
            raise CrError(f"{product}: was not finished; run again from stage {stamp['stage']}")
        if not product.exists():
            raise CrError(f"{product}: no such file or folder; an earlier stage may have yet to make it")
        self._check_origin(product)

    def begin(self, step: str, product: Path, inputs: Sequence[Path], kind: str = "") -> None:
        """Check the inputs, and only then mark the product as unfinished. `kind` is that of a model to be trained."""
        if step == "degrade_train" and self.config and self.config.mixture:
            inputs = [*inputs, Path(self.config.mixture)]
        inputs = [path / "wav.scp" if (path / "wav.scp").exists() else path for path in inputs]
        for path in inputs:
            self.check(path)
        if kind:
            claim_model(product.parent, kind)
        kinds = (open_part(path.parent, NETWORK).kind for path in inputs if path.name in (NETWORK, DICTIONARY))
        if (kind := kind or next(kinds, "twin")) not in FIXED:
            raise CrError(f"{kind} is not a kind of model: use {', '.join(FIXED)}")
        stage, names = STEPS[step][0], [name for name in STEPS[step][1] if name in FIXED[kind] + ADJUSTABLE[kind]]
        folder = (product.parent if step == "make_feats" else claim_dir(product.parent)).resolve()
        stamp = {
            "version": VERSION,
            "stage": stage,
            "settings": {name: self.settings[name] for name in names if name in self.settings},
            "inputs": {os.path.relpath(path.resolve(), folder): self._digest(path.resolve()) for path in inputs},
        }
        with atomic_file(_beside(product, "unfinished")) as temporary:
            temporary.write_text(json.dumps(stamp, indent=1))
        _beside(product, "stamp").unlink(missing_ok=True)
