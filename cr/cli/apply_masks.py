from pathlib import Path

import click

from cr.cli import _options as options


@click.command()
@click.argument("data", type=options.PATH)
@click.argument("masks")
@click.argument("out", type=options.PATH)
@options.feats_config
def command(data: Path, masks: str, out: Path, feats_config: Path | None) -> None:
    """Filter DATA by the rspecifier MASKS, into the data directory OUT."""
    from cr.io.datadir import DataDir
    from cr.pipeline.features import read_framing
    from cr.pipeline.masks import apply_masks

    apply_masks(DataDir.load(data), masks, read_framing(feats_config), out)
