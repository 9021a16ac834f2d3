from pathlib import Path

import click


@click.command()
@click.option("--kind", type=click.Choice(["binary", "ratio"]), default="binary", show_default=True)
@click.option(
    "--feats-config",
    type=click.Path(path_type=Path),
    help="Feature options that give the framing.  [default: 32 ms every 16 ms]",
)
@click.argument("noisy", type=click.Path(path_type=Path))
@click.argument("clean", type=click.Path(path_type=Path))
@click.argument("wspecifier")
def command(kind: str, feats_config: Path | None, noisy: Path, clean: Path, wspecifier: str) -> None:
    """Write the ideal mask of each NOISY utterance, given its CLEAN speech."""
    from cr.io.archive import ArchiveWriter
    from cr.io.datadir import DataDir
    from cr.pipeline.abys_data import Mixtures, write_ideal_masks
    from cr.pipeline.align import read_framing

    mixtures = Mixtures(DataDir.load(noisy), DataDir.load(clean))
    write_ideal_masks(mixtures, kind, read_framing(feats_config), ArchiveWriter(wspecifier))
