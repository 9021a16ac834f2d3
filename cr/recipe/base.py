"""Taking a base out of a trained model."""

import tempfile
from pathlib import Path

from cr.errors import CrError
from cr.io.model import DICTIONARY, install_parts, learnt_parts, lock_model


def write_base(model_dir: Path, base_dir: Path) -> None:
    """A base is a model without its dictionary. It replaces an earlier base, but never a talker's model."""
    parts = learnt_parts(model_dir)
    if (base_dir / DICTIONARY).exists():
        raise CrError(f"{base_dir}: holds a talker's model; name another folder")
    with lock_model(base_dir, "twin"), tempfile.TemporaryDirectory(dir=base_dir, prefix=".tmp-") as scratch:
        for part in parts:
            part.copy(Path(scratch))
        install_parts(Path(scratch), base_dir)
