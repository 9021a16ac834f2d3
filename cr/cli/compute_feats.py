import logging
from pathlib import Path

import click

from cr.errors import CrError

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--type", "kind", type=click.Choice(["fbank", "mfcc"]), default="fbank", show_default=True)
@click.option("--config", type=FILE, help="A file of Kaldi's feature options, one --name=value per line.")
@click.option("--segments", type=FILE, help="Compute these parts of the recordings.")
@click.argument("arguments", nargs=-1, metavar="[--NAME=VALUE]... WAV_RSPECIFIER FEATS_WSPECIFIER")
def command(kind: str, config: Path | None, segments: Path | None, arguments: tuple[str, ...]) -> None:
    """Compute log-mel or MFCC features as Kaldi does, without dither.

    Options have the names and defaults of compute-fbank-feats and compute-mfcc-feats, and override --config.

    \b
    cr compute-feats --num-mel-bins=40 scp:wav.scp ark,scp:feats.ark,feats.scp
    """
    from cr.io.archive import ArchiveWriter
    from cr.io.failures import FailedUtterances
    from cr.io.options import read_options, split_option
    from cr.io.streams import parse_rspecifier
    from cr.pipeline.features import compute_features, feature_options, open_wav_table

    flags = dict(split_option(text, "compute-feats") for text in arguments if text.startswith("--"))
    options = feature_options(kind, (read_options(config) if config else {}) | flags, config or "compute-feats")
    specifiers = [text for text in arguments if not text.startswith("--")]
    if len(specifiers) != 2:
        raise CrError("expected two specifiers, such as scp:wav.scp ark:-, and options written as --name=value")
    writer = ArchiveWriter(specifiers[1])
    with open_wav_table(specifiers[0], segments) as data:
        writer.protect([data.path, config, segments, *data.recordings.values()])
        try:
            with writer:
                compute_features(data, options, writer)
        except FailedUtterances as error:
            if "p" not in parse_rspecifier(specifiers[0])[0]:
                raise
            logging.getLogger(__name__).warning("%s", error)
