from pathlib import Path

import click

from cr.cli import _options as options


@click.command()
@click.option("--kind", type=click.Choice(["binary", "ratio"]), default="binary", show_default=True)
@options.feats_config
@click.argument("noisy", type=options.PATH)
@click.argument("clean", type=options.PATH)
@click.argument("wspecifier")
def command(kind: str, feats_config: Path | None, noisy: Path, clean: Path, wspecifier: str) -> None:
    """Write the ideal mask of each NOISY utterance, given its CLEAN speech."""
    from cr.io.archive import ArchiveWriter
    from cr.io.datadir import DataDir
    from cr.pipeline.features import read_framing
    from cr.pipeline.masks import write_ideal_masks
    from cr.pipeline.mixtures import Mixtures

    mixtures = Mixtures(DataDir.load(noisy), DataDir.load(clean))
    write_ideal_masks(mixtures, kind, read_framing(feats_config), ArchiveWriter(wspecifier))
