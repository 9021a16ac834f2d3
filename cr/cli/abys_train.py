from pathlib import Path

import click

from cr.cli._abys import mfcc_config
from cr.cli._options import FOLDER, PATH


@click.command()
@mfcc_config
@click.option("--noises", type=FOLDER, help="Recordings of noise to train with.  [default: generated]")
@click.option(
    "--steps", type=click.IntRange(1), default=4500, show_default=True, help="Each learns from 15 s of speech."
)
@click.argument("model_dir", type=PATH)
@click.argument("data", type=PATH)
@click.argument("alignments")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
def command(
    mfcc_config: Path | None, noises: Path | None, steps: int, model_dir: Path, data: Path, alignments: str, out: Path
) -> None:
    """Train a small neural acoustic model, for `cr abys --guide` or `--network`.

    It takes the features of the recogniser in MODEL_DIR. DATA is clean speech, and the rspecifier ALIGNMENTS gives
    one of that recogniser's pdfs for each of its frames. The network learns from that speech in noise, as the
    shipped base masks it.

    \b
    cr abys-train --mfcc-config conf/mfcc.conf exp/tri2b data/train ark:pdfs.ark network.safetensors
    """
    from cr.io.archive import ArchiveWriter
    from cr.io.datadir import DataDir
    from cr.io.streams import parse_rspecifier
    from cr.pipeline.abys import load_prior
    from cr.pipeline.abys_network import write_network

    prior, clean = load_prior(model_dir, mfcc_config)[0], DataDir.load(data)
    own = [path for path in model_dir.iterdir() if path.stem in ("final", "recogniser", "graph")]
    ArchiveWriter.to_files(out).protect([mfcc_config, Path(parse_rspecifier(alignments)[1]), *own, *clean.files()])
    write_network(prior, clean, alignments, noises, steps, out)
