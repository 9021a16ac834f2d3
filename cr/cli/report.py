"""cr report"""

from pathlib import Path

import click

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("exp_dir", type=FOLDER)
@click.option("--data", type=FOLDER, required=True, help="The folder that holds <set> and <set>_<condition>.")
@click.option("--command", "text", help="The command that made the results, to be shown with them.")
@click.option("--examples", type=click.IntRange(min=0), default=3, show_default=True, help="Utterances per condition.")
def command(exp_dir: Path, data: Path, text: str | None, examples: int) -> None:
    """Write RESULTS.md and a page to listen to.

    Reads EXP_DIR/<system>/decode_<set>_<condition>/scores.json.
    """
    from cr.pipeline.report import write_report

    for path in write_report(exp_dir, data, text, examples):
        click.echo(path)
