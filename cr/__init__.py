"""Speech restoration by concatenative resynthesis: `cr.load().enhance(samples, rate)`."""

from os import PathLike
from typing import TYPE_CHECKING

from cr.errors import CrError

__all__ = ["CrError", "load"]

if TYPE_CHECKING:
    from cr.systems.interface import System


def load(
    model_dir: str | PathLike[str] | None = None,
    config: str | PathLike[str] | None = None,
    device: str = "cpu",
    **settings: object,
) -> System:
    """Open a model directory or, with none, the shipped base, which serves any talker.

    The option file `config` and keywords such as `join_cost=0.3` change the settings of search and synthesis.
    """
    from cr.systems.loading import load_system

    return load_system(model_dir, config, device, **settings)
