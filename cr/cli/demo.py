from pathlib import Path

import click

from cr.cli import _options as options


@click.command()
@click.argument("out", type=options.PATH)
@click.option("--speech", type=options.FOLDER, help="One talker's clean sentences.  [default: Debian's prompts]")
def command(out: Path, speech: Path | None) -> None:
    """Damage and restore some real speech, and write a page on which to hear it."""
    from cr.pipeline.demo import write_demo

    click.echo(f"To listen, open {write_demo(out, speech).absolute()} in a browser.")
