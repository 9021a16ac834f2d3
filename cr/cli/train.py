from pathlib import Path
from typing import Any

import click

from cr.cli import _options as options


@click.command()
@click.argument("clean", type=options.PATH)
@click.argument("model_dir", type=options.PATH)
@click.option(
    "--system", default="twin", show_default=True, help="twin, mask, mapping, paired, euclidean, nmf or your own."
)
@options.sources
@options.degraded
@options.config
@click.option("--lexicon", type=options.FILE, help="Pronunciations.  [default: CMUdict for English, else spelling]")
@click.option("--lm", type=options.FILE, help="An ARPA model or a slot grammar.  [default: estimated from the text]")
@click.option("--ctm", type=options.FILE, help="Word times of CLEAN.")
@options.init
@options.twin
@click.option("--mixed", type=options.PATH, help="Copies that `cr degrade-train` made of CLEAN.  [default: make them]")
@options.alignment
@options.device
def command(
    clean: Path,
    model_dir: Path,
    system: str,
    config: Path | None,
    device: str,
    mixed: Path | None = None,
    lexicon: Path | None = None,
    lm: Path | None = None,
    ctm: Path | None = None,
    **inputs: Any,
) -> None:
    """Train a model on CLEAN: a folder of audio, a Kaldi data directory, LibriSpeech, LJSpeech, VCTK or CMU ARCTIC."""
    from cr.corpora.labelled import load_corpus
    from cr.corpora.summary import describe_corpus
    from cr.io.datadir import DataDir
    from cr.systems.interface import TrainingData
    from cr.systems.registry import find_system
    from cr.systems.settings import Settings

    chosen, settings = find_system(system), Settings.read(config)  # in this order: the system declares its options
    data = TrainingData(load_corpus(clean), DataDir.load(mixed) if mixed else None, **inputs)
    click.echo(f"{clean}: {describe_corpus(data.clean)}", err=True)
    from cr.pipeline.train import train  # only now, as PyTorch is slow to import

    train(chosen, data, model_dir, settings, device, lexicon, lm, ctm)
