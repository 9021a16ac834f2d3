from pathlib import Path

import click

from cr.cli._abys import mfcc_config, network, with_networks
from cr.cli._options import PATH


@click.command()
@mfcc_config
@network
@click.option("--widening", type=click.FloatRange(0, 100), default=0, help="The share of variance to add to the GMM.")
@click.argument("model_dir", type=PATH)
@click.argument("data", type=PATH)
@click.argument("feats")
@click.argument("wspecifier")
def command(
    mfcc_config: Path | None,
    network: str | None,
    widening: float,
    model_dir: Path,
    data: Path,
    feats: str,
    wspecifier: str,
) -> None:
    """Score MFCCs with a network or a widened GMM, for Kaldi to decode.

    FEATS is an rspecifier of raw MFCCs, and the data directory DATA says who speaks. The output has a
    log-likelihood for each frame and each pdf of the recogniser in MODEL_DIR, as latgen-faster-mapped takes.
    """
    from cr.io.archive import ArchiveWriter
    from cr.io.datadir import DataDir
    from cr.io.streams import parse_rspecifier
    from cr.pipeline.abys import load_prior, write_loglikes

    prior = with_networks(load_prior(model_dir, mfcc_config)[0], model=network).widened(widening)
    writer = ArchiveWriter(wspecifier)
    writer.protect([parse_rspecifier(feats)[1], network, mfcc_config])
    write_loglikes(prior, DataDir.load(data), feats, writer)
