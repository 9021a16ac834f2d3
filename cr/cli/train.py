from pathlib import Path
from typing import Any

import click

from cr.cli import _options as options


@click.command()
@click.argument("clean", type=options.PATH)
@click.argument("model_dir", type=options.PATH)
@options.sources
@options.degraded
@options.config
@click.option("--lexicon", type=options.FILE, help="Pronunciations.  [default: CMUdict]")
@click.option("--lm", type=options.FILE, help="An ARPA model or a slot grammar.  [default: estimated from the text]")
@click.option("--ctm", type=options.FILE, help="Word times of CLEAN.")
@options.init
@options.device
def command(clean: Path, model_dir: Path, config: Path | None, **inputs: Any) -> None:
    """Train a model on CLEAN, a folder of audio or a Kaldi data directory."""
    from cr.config import Config
    from cr.io.options import load_options

    settings = load_options(Config, config)
    from cr.pipeline.train import train

    train(clean, model_dir, settings, **inputs)
