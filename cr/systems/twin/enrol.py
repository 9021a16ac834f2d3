"""`cr enrol`: a talker's model from clean speech, with no training."""

import tempfile
from pathlib import Path

from cr.errors import CrError
from cr.io.datadir import DataDir
from cr.io.model import (
    DESCRIPTION,
    DICTIONARY,
    NETWORK,
    SEPARATOR,
    Part,
    install_parts,
    learnt_parts,
    lock_model,
    open_part,
    open_twin,
)
from cr.systems.screening import warn_if_noisy
from cr.systems.twin.dictionary import build_dictionary
from cr.systems.twin.sides import BASE


def add_speech(clean: DataDir, model_dir: Path) -> None:
    open_twin(model_dir)
    warn_if_noisy(clean)
    with lock_model(model_dir, "twin"):
        build_dictionary(clean, model_dir, add=True)


def _replaceable(model_dir: Path, network: Part) -> bool:
    """Whether the networks in a folder are only copies: of this base, or of one that an earlier release shipped."""
    if (present := open_part(model_dir, NETWORK).fingerprint) == network.fingerprint:
        return True
    return (model_dir / DICTIONARY).is_dir() and open_part(model_dir, DICTIONARY).facts.get("enrolled") == present


def enrol(clean: DataDir, model_dir: Path, base: Path | None = None) -> None:
    """Copy the networks of the base, and make `clean` their dictionary. It replaces only another enrolled model.

    The shipped separator is not copied, since any model without one uses it.
    """
    network, *_ = parts = [part for part in learnt_parts(base or BASE) if base or part.path.name != SEPARATOR]
    warn_if_noisy(clean)
    with lock_model(model_dir, "twin"), tempfile.TemporaryDirectory(dir=model_dir, prefix=".tmp-") as scratch:
        if (model_dir / NETWORK / DESCRIPTION).is_file() and not _replaceable(model_dir, network):
            raise CrError(
                f"{model_dir}: holds other networks than the base's, which enrolling would replace; "
                "give --add to extend it, or name another folder"
            )
        for part in parts:
            part.copy(Path(scratch))
        build_dictionary(clean, Path(scratch), enrolled=base is None)
        install_parts(Path(scratch), model_dir)
