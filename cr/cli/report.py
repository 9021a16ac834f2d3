"""cr report"""

from pathlib import Path

import click

from cr.cli import _options as options
from cr.cli._options import FOLDER


@click.command()
@click.argument("exp_dir", type=FOLDER)
@click.option("--data", type=FOLDER, required=True, help="The folder that holds <set> and <set>_<condition>.")
@click.option("--command", "text", help="The command that made the results, to be shown with them.")
@click.option("--examples", type=click.IntRange(min=0), default=3, show_default=True, help="Utterances per condition.")
@click.option("--worst", type=click.IntRange(min=0), help="Players for each system's worst.  [default: as --examples]")
@click.option("--config", type=options.FILE, help="Leave out what a recipe made with other settings than these.")
def command(exp_dir: Path, data: Path, text: str | None, examples: int, worst: int | None, config: Path | None) -> None:
    """Write RESULTS.md, a page to listen to, LaTeX and CSV.

    Reads EXP_DIR/<system>/decode_<set>_<condition>/scores.json.
    """
    from cr.pipeline.report import write_report
    from cr.systems.settings import Settings

    for path in write_report(exp_dir, data, text, examples, Settings.read(config) if config else None, worst):
        click.echo(path)
