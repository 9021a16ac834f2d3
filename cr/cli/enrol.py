from pathlib import Path

import click

from cr.cli import _options as options


@click.command()
@click.argument("clean", type=options.PATH)
@click.argument("model_dir", type=options.PATH)
@click.option("--add", is_flag=True, help="Add CLEAN to the dictionary of a model, whether enrolled or trained.")
@click.option("--base", type=options.FOLDER, help="A model from egs/base, whose networks to use.  [default: ours]")
def command(clean: Path, model_dir: Path, add: bool, base: Path | None) -> None:
    """Make a talker's model from CLEAN speech, in seconds and with no training."""
    from cr.corpora.labelled import load_corpus
    from cr.systems.twin.enrol import add_speech, enrol

    if add and base:
        raise click.UsageError("--add keeps the model's own networks, so it takes no --base")
    if add:
        add_speech(load_corpus(clean), model_dir)
    else:
        enrol(load_corpus(clean), model_dir, base)
