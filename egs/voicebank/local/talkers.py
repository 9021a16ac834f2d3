#!/usr/bin/env python3
"""Dividing data directories by talker, since each talker has models of their own."""

import sys
from pathlib import Path

import click

from cr.corpora.voicebank import last_seconds, talkers_by_name
from cr.errors import CrError
from cr.io.datadir import DataDir
from cr.io.failures import name_some

PATH = click.Path(path_type=Path)


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("train", type=PATH)
@click.argument("talker")
@click.argument("out", type=PATH)
@click.option("--seconds", type=click.FloatRange(0), help="Only the last sentences, until they reach this length.")
def enrolment(train: Path, talker: str, out: Path, seconds: float | None) -> None:
    """Write TALKER's part of TRAIN to OUT. TALKER may be several names, with spaces between them, or "" for all."""
    data = DataDir.load(train)
    if unknown := sorted(set(talker.split()) - set(data.utt2spk.values())):
        raise CrError(f"{train}: has no talker {name_some(unknown)}")
    data = data.subset(key for key, speaker in data.utt2spk.items() if speaker in talker.split() or not talker)
    data = last_seconds(data, seconds) if seconds else data
    data.save(out)
    click.echo(f"{out}: {len(data.ids)} utterances")


@main.command()
@click.argument("train", type=PATH)
@click.argument("source", type=PATH)
@click.argument("out", type=PATH)
def share(train: Path, source: Path, out: Path) -> None:
    """Write the utterances of each talker of SOURCE to OUT/1, OUT/2 and so on, and print the talkers in that order.

    If TRAIN has only one talker, that one gets every utterance.
    """
    data, enrolled = DataDir.load(source), sorted(set(DataDir.load(train).utt2spk.values()))
    talkers = talkers_by_name(data) if len(enrolled) > 1 else dict.fromkeys(data.ids, enrolled[0])
    if unknown := [key for key, talker in talkers.items() if talker not in enrolled]:
        raise CrError(
            f"{source}: neither utt2spk nor the name says which of {', '.join(enrolled)} speaks {name_some(unknown, 3)}"
        )
    for number, talker in enumerate(sorted(set(talkers.values())), 1):
        data.subset(key for key in data.ids if talkers[key] == talker).save(out / str(number))
        click.echo(talker)


if __name__ == "__main__":
    try:
        main()
    except CrError as error:
        sys.exit(f"Error: {error}")
