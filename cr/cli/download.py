from pathlib import Path

import click

folder_argument = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))


@click.group()
def command() -> None:
    """Fetch a free corpus into FOLDER, unless it is already there."""


@command.command()
@folder_argument
@click.option("--url", help="Another copy of audio_25k.zip.  [default: Zenodo record 3625687]")
def grid(folder: Path, url: str | None) -> None:
    """The audio of GRID (CC BY 4.0). A broken download is continued."""
    from cr.corpora.download import GRID_URL, download_grid

    download_grid(folder, url or GRID_URL)


@command.command()
@folder_argument
def prompts(folder: Path) -> None:
    """Allison Smith's Asterisk prompts (CC BY-SA 3.0), through apt-get."""
    from cr.corpora.download import download_prompts

    download_prompts(folder)
