from pathlib import Path

import click


@click.command()
@click.option("--command", "made_by", default="cr abys-report", help="The command to name as the results' source.")
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("noisy", type=click.Path(path_type=Path))
@click.argument("clean", type=click.Path(path_type=Path))
def command(made_by: str, folder: Path, noisy: Path, clean: Path) -> None:
    """Tabulate the systems that local/run_abys.sh left in FOLDER."""
    from cr.io.datadir import DataDir
    from cr.pipeline.abys_report import report
    from cr.pipeline.mixtures import Mixtures

    results = report(folder, Mixtures(DataDir.load(noisy), DataDir.load(clean)), made_by)
    click.echo(results.read_text("utf-8"), nl=False)
