from pathlib import Path

import click

from cr.cli import _options as options
from cr.errors import CrError


@click.command()
@click.argument("conditions", type=options.FILE)
@click.argument("name")
@click.argument("clean", type=options.PATH)
@click.argument("out", type=options.PATH)
@options.sources
@click.option("--part", type=click.Choice(["train", "devel", "test"]), default="test", help="Of the rooms and noises.")
@options.config
@options.jobs
def command(
    conditions: Path,
    name: str,
    clean: Path,
    out: Path,
    rirs: Path | None,
    noises: Path | None,
    part: str,
    config: Path | None,
    job: int,
    nj: int,
) -> None:
    """Copy CLEAN to OUT, damaged by the condition NAME of the file CONDITIONS."""
    from cr.config import Config
    from cr.io.conditions import read_conditions
    from cr.io.datadir import DataDir
    from cr.io.options import load_options
    from cr.pipeline.degrade import degrade, load_sources

    known, data, settings = read_conditions(conditions), DataDir.load(clean), load_options(Config, config)
    if name not in known:
        raise CrError(f"{conditions}: has no condition {name}, only {', '.join(known)}")
    sources = load_sources(data, rirs, noises, part, settings.framing.rate, settings.seed)
    degrade(data.split(job, nj), out, name, known[name], sources)
