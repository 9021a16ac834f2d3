#!/usr/bin/env python3
"""Write data directories from two parts of LibriSpeech that share no talker.

OUT/all is the whole of TRAIN, for the language model. OUT/train and the smaller OUT/mono are for the acoustic models.
A third of the talkers of HELD_OUT give OUT/devel, and the others OUT/test.
"""

from collections import Counter
from itertools import accumulate
from pathlib import Path

import click

from cr.corpora.labelled import load_corpus
from cr.corpora.sets import shuffled, write_sets
from cr.errors import CrError
from cr.io.datadir import DataDir, Table, select_tables
from cr.io.failures import name_some

MONO_SHARE = 0.12  # of the words of OUT/train
LONGEST = 20  # words in a held-out sentence; short sentences give more draws of noise for the same decoding time
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def take(data: DataDir, ids: list[str], words: float) -> list[str]:
    """Utterances from each talker in turn, until they have that many words."""
    text, turns, taken = data.text or {}, {}, Counter[str]()
    for key in ids:
        turns[key] = taken[data.utt2spk[key]]
        taken[data.utt2spk[key]] += 1
    ids = sorted(ids, key=turns.__getitem__)
    before = accumulate((len(text[key].split()) for key in ids), initial=0)
    return sorted(key for key, count in zip(ids, before, strict=False) if count < words)


def tables(data: DataDir, sets: dict[str, list[str]]) -> dict[str, dict[str, Table]]:
    whole = data.tables()
    whole["text"] = {key: words.lower() for key, words in whole["text"].items()}
    return {name: select_tables(whole, ids) for name, ids in sets.items()}


def training_sets(data: DataDir, words: int) -> dict[str, dict[str, Table]]:
    text = data.text or {}
    train = take(data, shuffled(text), words)
    mono = take(data, sorted(train, key=lambda key: len(text[key])), MONO_SHARE * words)
    return tables(data, {"all": sorted(text), "train": train, "mono": mono})


def held_out_sets(data: DataDir, train: DataDir, words: dict[str, int]) -> dict[str, dict[str, Table]]:
    """Sentences that the language model would see are left out."""
    talkers, seen = shuffled({*data.utt2spk.values()}), {line.lower() for line in (train.text or {}).values()}
    if both := sorted({*talkers} & {*train.utt2spk.values()}):
        raise CrError(f"{data.path}: shares talkers with {train.path}: {name_some(both)}")
    if len(talkers) < 2:
        raise CrError(f"{data.path}: needs two talkers, one for devel and one for test")
    usable = [
        key for key, line in (data.text or {}).items() if len(line.split()) <= LONGEST and line.lower() not in seen
    ]
    groups = {"devel": talkers[::3], "test": [talker for talker in talkers if talker not in talkers[::3]]}
    ids = {name: shuffled(key for key in usable if data.utt2spk[key] in group) for name, group in groups.items()}
    return tables(data, {name: take(data, ids[name], words[name]) for name in ids})


@click.command(help=__doc__)
@click.option("--train-words", type=click.IntRange(1), required=True)
@click.option("--devel-words", type=click.IntRange(1), required=True)
@click.option("--test-words", type=click.IntRange(1), required=True)
@click.argument("train", type=FOLDER)
@click.argument("held_out", type=FOLDER)
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
def main(train_words: int, devel_words: int, test_words: int, train: Path, held_out: Path, out: Path) -> None:
    try:
        known, others = load_corpus(train), load_corpus(held_out)
        for data in (known, others):
            if not data.text:
                raise CrError(f"{data.path}: has no transcripts")
        sets = held_out_sets(others, known, {"devel": devel_words, "test": test_words})
        sizes = write_sets(out, training_sets(known, train_words) | sets, {}, [train, held_out])
    except CrError as error:
        raise click.ClickException(str(error)) from error
    for name, size in sizes.items():
        click.echo(f"{out / name}: {size} utterances")


if __name__ == "__main__":
    main()
