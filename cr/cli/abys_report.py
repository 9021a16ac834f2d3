from pathlib import Path

import click

from cr.cli._options import PATH


@click.command()
@click.option("--command", "made_by", default="cr abys-report", help="The command to name as the results' source.")
@click.argument("folder", type=PATH)
@click.argument("noisy", type=PATH)
@click.argument("clean", type=PATH)
def command(made_by: str, folder: Path, noisy: Path, clean: Path) -> None:
    """Tabulate the systems that a recipe of analysis-by-synthesis left in FOLDER."""
    from cr.io.datadir import DataDir
    from cr.io.mixtures import Mixtures
    from cr.pipeline.abys_report import report

    results = report(folder, Mixtures(DataDir.load(noisy), DataDir.load(clean)), made_by)
    click.echo(results.read_text("utf-8"), nl=False)
