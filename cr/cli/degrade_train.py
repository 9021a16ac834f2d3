from pathlib import Path

import click

from cr.cli import _options as options


@click.command()
@click.argument("clean", type=options.PATH)
@click.argument("out", type=options.PATH)
@options.sources
@options.degraded
@click.option(
    "--seconds", type=click.FloatRange(0), help="What `cr data seconds CLEAN` prints, to spare each job that."
)
@options.config
@options.jobs
def command(
    clean: Path,
    out: Path,
    rirs: Path | None,
    noises: Path | None,
    degraded: tuple[Path, ...],
    seconds: float | None,
    config: Path | None,
    job: int,
    nj: int,
) -> None:
    """Make the damaged copies of CLEAN that the networks train on."""
    from cr.pipeline.degrade import degrade_for_training
    from cr.systems.settings import Settings

    degrade_for_training(clean, out, Settings.read(config).of(), rirs, noises, degraded, job, nj, seconds)
