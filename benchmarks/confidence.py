#!/usr/bin/env python3
"""Say how well confidence foretells the words that a recogniser gets wrong.

CTM has the times of the true words, as `cr align` finds them in the clean speech. Each RESTORED is an output of
`cr enhance` with a scores.json that has word errors.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import jiwer
import numpy as np
import scipy.stats

from cr.dsp.framing import Framing
from cr.evaluate.error_rates import normalise
from cr.evaluate.summary import Scores
from cr.io.archive import open_archive
from cr.io.ctm import TimedWord, read_ctm
from cr.io.text import read_table


def judged_words(said: Sequence[TimedWord], heard: str, language: str) -> Iterator[tuple[slice, bool]]:
    """The frames of each word that was said, and whether it was heard."""
    words = [(word, timed) for timed in said for word in normalise(timed.word, language)]
    found = jiwer.process_words(" ".join(word for word, _ in words), " ".join(normalise(heard, language)))
    rate = Framing().rate / Framing().hop
    for chunk in found.alignments[0]:
        for _, timed in words[chunk.ref_start_idx : chunk.ref_end_idx]:
            yield slice(int(timed.start * rate), int(timed.end * rate) + 1), chunk.type == "equal"


def area_under_curve(confidence: np.ndarray, right: np.ndarray) -> float:
    """The chance that a right word has more confidence than a wrong one."""
    return scipy.stats.mannwhitneyu(confidence[right], confidence[~right]).statistic / right.sum() / (~right).sum()


@click.command(help=__doc__)
@click.argument("ctm", type=click.Path(exists=True, path_type=Path))
@click.argument("restored", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--language", default="en", show_default=True)
def main(ctm: Path, restored: tuple[Path, ...], language: str) -> None:
    times, rows = read_ctm(ctm), []
    for folder in restored:
        frames, means = dict(open_archive(folder / "confidence.ark")), read_table(folder / "utt2confidence")
        for key, row in Scores.load(folder / "scores.json").utterances.items():
            for span, heard in judged_words(times[row.reference], row.heard or "", language):
                rows.append((frames[key][span].mean(), float(means[key]), heard))
    confidence, of_sentence, right = np.transpose(rows)
    right = right > 0
    click.echo(f"{len(right)} words; area under the ROC curve: {area_under_curve(confidence, right):.3f}")
    click.echo(f"with each sentence's confidence for its words: {area_under_curve(of_sentence, right):.3f}")
    for part in np.array_split(np.argsort(confidence), 5):
        click.echo(f"confidence {confidence[part].mean():.2f}: {right[part].mean():.2f} of the words are right")


if __name__ == "__main__":
    main()
