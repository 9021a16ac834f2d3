"""Opening a model of any kind."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from cr.config import RESTORATION_OPTIONS, Config
from cr.errors import CrError
from cr.io.model import NETWORK, open_part
from cr.io.options import flag, parse_options, read_options
from cr.pipeline.baseline import Baseline
from cr.pipeline.restorer import Restorer
from cr.pipeline.system import System


def _changed(trained: Config, path: Path) -> Config:
    """The file may repeat training settings, as a recipe's does, but cannot change them."""
    values = read_options(path)
    given = parse_options(Config, {**{k: str(v) for k, v in vars(trained).items()}, **values}, path)
    for name in values.keys() - set(RESTORATION_OPTIONS):
        if getattr(given, name) != getattr(trained, name):
            raise CrError(f"{path}: the model was trained with {flag(name)}={getattr(trained, name)}; train it again")
    return replace(trained, **{name: getattr(given, name) for name in RESTORATION_OPTIONS})


def load_system(model_dir: str | PathLike[str], config: str | PathLike[str] | None = None) -> System:
    part = open_part(Path(model_dir), NETWORK)
    settings = part.config if config is None else _changed(part.config, Path(config))
    return Restorer(part, settings) if part.facts["kind"] == "twin" else Baseline(part, settings)


def load_restorer(model_dir: Path, config: Path | None = None) -> Restorer:
    if not isinstance(system := load_system(model_dir, config), Restorer):
        raise CrError(f"{model_dir}: is a baseline, which has no dictionary")
    return system
