from collections.abc import Callable
from pathlib import Path

import click

from cr.cli._options import FILE, FOLDER, PATH
from cr.errors import CrError


def _file_names(context: click.Context, parameter: click.Parameter, value: str) -> list[str]:
    if odd := [name for name in value.split() if "/" in name or name.startswith(".")]:
        raise click.BadParameter(f"{odd[0]} is not the name of a table inside a data directory")
    return value.split()


def _tables_option(name: str, meaning: str) -> Callable:
    """Kaldi's scripts take their options with hyphens or with underscores."""
    spellings = f"--{name}", f"--{name.replace('-', '_')}"
    return click.option(*spellings, default="", callback=_file_names, metavar="'NAME...'", help=meaning)


@click.group()
def command() -> None:
    """Check and rearrange data directories, with the arguments of Kaldi's utils/."""


@command.command()
@click.option("--no-feats", is_flag=True, help="Do not require feats.scp.")
@click.option("--no-text", is_flag=True, help="Do not require text.")
@click.option("--no-wav", is_flag=True, help="Do not require wav.scp.")
@click.option("--no-spk-sort", is_flag=True, help="Allow speakers whose order differs from their utterances'.")
@click.option("--non-print", is_flag=True, help="Allow unprintable characters in text.")
@click.argument("data", type=FOLDER)
def validate(data: Path, no_feats: bool, no_text: bool, no_wav: bool, no_spk_sort: bool, non_print: bool) -> None:
    """Check that the tables are sorted and agree, as Kaldi needs."""
    from cr.io import datatools

    required = [
        name for name, waived in {"wav.scp": no_wav, "text": no_text, "feats.scp": no_feats}.items() if not waived
    ]
    count = datatools.validate(data, required, not no_spk_sort, non_print)
    click.echo(f"{data}: is valid, with {count} utterances")


@command.command()
@_tables_option("utt-extra-files", "Further tables whose ids are utterances.")
@_tables_option("spk-extra-files", "Further tables whose ids are speakers.")
@click.argument("data", type=FOLDER)
def fix(data: Path, utt_extra_files: list[str], spk_extra_files: list[str]) -> None:
    """Sort the tables and keep the utterances that all have. The old files go to DATA/.backup."""
    from cr.io import datatools

    extra = dict.fromkeys(utt_extra_files, "utterance") | dict.fromkeys(spk_extra_files, "speaker")
    kept, known = datatools.fix(data, extra)
    click.echo(f"{data}: kept {kept} of {known} utterances")


@command.command()
@click.option("--first", "how", flag_value="first", help="The first COUNT.")
@click.option("--last", "how", flag_value="last", help="The last COUNT.")
@click.option("--shortest", "how", flag_value="shortest", help="The COUNT shortest.")
@click.option("--per-spk", "how", flag_value="per-spk", help="COUNT of each speaker.")
@click.option("--speakers", "how", flag_value="speakers", help="Whole speakers, until there are COUNT utterances.")
@click.option("--utt-list", type=FILE, help="The utterances in this file, in place of COUNT.")
@click.option("--spk-list", type=FILE, help="The speakers in this file, in place of COUNT.")
@click.argument("source", type=FOLDER)
@click.argument("count", nargs=-1, type=click.IntRange(1), metavar="[COUNT]")
@click.argument("dest", type=PATH)
def subset(
    source: Path, count: tuple[int, ...], dest: Path, how: str | None, utt_list: Path | None, spk_list: Path | None
) -> None:
    """Copy some utterances, by default COUNT evenly spread ones."""
    from cr.io import datatools
    from cr.io.datadir import DataDir

    if len(count) + bool(utt_list) + bool(spk_list) != 1 or (how and not count):
        raise CrError("give one of COUNT, --utt-list and --spk-list")
    data, listing = DataDir.load(source), utt_list or spk_list
    ids = datatools.listed(data, listing, bool(spk_list)) if listing else datatools.choose(data, count[0], how)
    data.subset(ids).save(dest)
    click.echo(f"{dest}: {len(ids)} of {len(data.ids)} utterances")


@command.command()
@click.argument("data", type=PATH)
def seconds(data: Path) -> None:
    """Print how long all the utterances last together."""
    from cr.io.datadir import DataDir

    click.echo(DataDir.load(data).seconds())


@command.command()
@click.option("--per-utt", is_flag=True, help="Divide speakers too, and write DATA/split<COUNT>utt.")
@click.argument("data", type=FOLDER)
@click.argument("count", type=click.IntRange(1))
def split(data: Path, count: int, per_utt: bool) -> None:
    """Write DATA/split<COUNT>/{1..COUNT}, keeping each speaker in one part."""
    from cr.io import datatools
    from cr.io.datadir import DataDir

    click.echo(f"{datatools.split(DataDir.load(data), count, per_utt)}: {count} parts")


@command.command()
@_tables_option("extra-files", "Further tables to join.")
@click.option(
    "--skip-fix", "--skip_fix", type=bool, expose_value=False, help="Has no effect: no utterance is ever dropped."
)
@click.argument("dest", type=PATH)
@click.argument("sources", nargs=-1, required=True, type=FOLDER)
def combine(dest: Path, sources: tuple[Path, ...], extra_files: list[str]) -> None:
    """Join directories, keeping the tables that all of them have."""
    from cr.io import datatools
    from cr.io.datadir import DataDir

    count = datatools.combine([DataDir.load(source) for source in sources], dest, extra_files)
    click.echo(f"{dest}: {count} utterances")
