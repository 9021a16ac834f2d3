from pathlib import Path
from typing import Any

import click

from cr.cli import _options as options
from cr.cli._twin import arguments


@click.command()
@arguments
@options.alignment
@options.config
@options.init
def command(
    clean: Path, mixed: tuple[Path, ...], model_dir: Path, config: Path | None, device: str, **inputs: Any
) -> None:
    """Train the twin network on CLEAN, which it damages as it goes.

    Any MIXED folders hold damaged recordings or copies of CLEAN, and fill half of each batch.
    """
    from cr.corpora.summary import describe_corpus
    from cr.io.datadir import DataDir
    from cr.io.model import lock_model
    from cr.systems.interface import TrainingData
    from cr.systems.screening import warn_if_noisy
    from cr.systems.settings import Settings
    from cr.systems.twin.material import Material
    from cr.systems.twin.system import TwinSystem

    data, settings = TrainingData(DataDir.load(clean), degraded=mixed, **inputs), Settings.read(config).of(TwinSystem)
    click.echo(f"{clean}: {describe_corpus(data.clean)}", err=True)
    from cr.systems.twin.training import train_twin

    with lock_model(model_dir, "twin", wait=False):
        warn_if_noisy(data.clean)
        train_twin(Material(data, settings, model_dir), model_dir, device)
