#!/usr/bin/env python3
"""Write the text files from which Kaldi's programs make a lexicon, a bigram language model and phone models."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count, islice
from pathlib import Path

import click

from cr.asr.formats.lexicon import choose_lexicon
from cr.asr.grammar import Grammar, kneser_ney_bigrams, ngram_grammar
from cr.asr.inventory import GARBAGE, SILENCE, UNKNOWN, Lexicon, look_up
from cr.errors import CrError
from cr.io.text import read_lines, read_table, write_lines

EPSILON, BACKOFF = "<eps>", "#0"
START, BETWEEN, PAUSE = range(3)  # states of the lexicon
VOCABULARY = 20_000  # the commonest words of any further text, which join those of the transcripts
WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def read_prose(path: Path) -> list[list[str]]:
    """The words of each line, spelt as in the transcripts: in lower case, and with no punctuation."""
    lines = (unicodedata.normalize("NFC", line).lower().replace("’", "'") for _, line in read_lines(path))
    if not (sentences := [words for line in lines if (words := WORD.findall(line))]):
        raise CrError(f"{path}: holds no words")
    return sentences


def disambiguated(lexicon: Lexicon) -> list[tuple[str, tuple[str, ...]]]:
    """Each pronunciation, ending in a mark such as #1 if another equals it or begins with it."""
    entries = [(word, form) for word, forms in lexicon.items() for form in forms]
    beginnings = Counter(form[:length] for _, form in entries for length in range(1, len(form) + 1))
    seen: Counter[tuple[str, ...]] = Counter()
    marked = []
    for word, form in entries:
        seen[form] += 1
        marked.append((word, (*form, f"#{seen[form]}") if beginnings[form] > 1 else form))
    return marked


def lexicon_arcs(entries: list[tuple[str, tuple[str, ...]]]) -> Iterator[str]:
    """A transducer from phones to words, with a pause before and after each word half of the time."""

    def either(source: int, phone: str, word: str) -> Iterator[str]:
        return (f"{source} {target} {phone} {word} {math.log(2)}" for target in (BETWEEN, PAUSE))

    yield from either(START, EPSILON, EPSILON)
    yield from (f"{PAUSE} {BETWEEN} {SILENCE} {EPSILON}", f"{BETWEEN} {BETWEEN} {BACKOFF} {BACKOFF}", f"{BETWEEN}")
    fresh = count(PAUSE + 1)
    for word, form in entries:
        states, outputs = [BETWEEN, *islice(fresh, len(form) - 1)], [word] + [EPSILON] * (len(form) - 1)
        yield from (f"{states[at]} {states[at + 1]} {form[at]} {outputs[at]}" for at in range(len(form) - 1))
        yield from either(states[-1], form[-1], outputs[-1])


def grammar_arcs(grammar: Grammar) -> Iterator[str]:
    """The first line must leave the first state. The recogniser never says UNKNOWN."""
    yield from (f"{a} {b} {BACKOFF} {EPSILON} {-weight}" for a, (b, weight) in sorted(grammar.backoff.items()))
    yield from (f"{a} {b} {word} {word} {-weight}" for a, b, word, weight in grammar.arcs if word != UNKNOWN)
    yield from (f"{state} {-weight}" for state, weight in grammar.final.items())


def topology(phones: range) -> list[str]:
    states = [f"<State> {s} <PdfClass> {s} <Transition> {s} 0.75 <Transition> {s + 1} 0.25 </State>" for s in range(3)]
    head = f"<Topology> <TopologyEntry> <ForPhones> {' '.join(map(str, phones))} </ForPhones>"
    return [head, *states, "<State> 3 </State> </TopologyEntry> </Topology>"]


def language_files(text: Mapping[str, str], prose: list[list[str]], given: Path | None) -> dict[str, list[str]]:
    def in_lexicon(words: list[str]) -> list[str]:
        return [word if word in lexicon else UNKNOWN for word in words]

    spoken = {word for line in text.values() for word in line.split()}
    known = choose_lexicon(given, sorted(spoken), f"trained as {UNKNOWN} and never recognised")
    written = Counter(word for words in prose for word in words)
    vocabulary = sorted(spoken | {word for word, _ in written.most_common(VOCABULARY)})
    lexicon = {word: forms for word in vocabulary if (forms := look_up(word, known))} | {UNKNOWN: [(GARBAGE,)]}
    sentences = {key: in_lexicon(line.split()) for key, line in text.items()}
    bigrams = kneser_ney_bigrams([*sentences.values(), *map(in_lexicon, prose)])
    entries = disambiguated(lexicon)
    sounds = [SILENCE, *sorted({phone for forms in lexicon.values() for form in forms for phone in form})]
    marks = [BACKOFF, *sorted({form[-1] for _, form in entries} - {*sounds})]
    words = {word: number for number, word in enumerate([EPSILON, *lexicon, BACKOFF])}
    phones = range(1, len(sounds) + 1)
    return {
        "words.txt": [f"{word} {number}" for word, number in words.items()],
        "phones.txt": [f"{phone} {number}" for number, phone in enumerate([EPSILON, *sounds, *marks])],
        "disambig.int": [str(phones.stop + at) for at in range(len(marks))],
        "sets.int": [str(phone) for phone in phones],
        "roots.int": [f"shared split {phone}" for phone in phones[1:]] + ["not-shared not-split 1"],
        "topo": topology(phones),
        "L.txt": [*lexicon_arcs(entries)],
        "G.txt": [*grammar_arcs(ngram_grammar(bigrams))],
        "text.int": [" ".join([key, *(str(words[word]) for word in line)]) for key, line in sentences.items()],
    }


@click.command(help=__doc__)
@click.option("--lexicon", type=click.Path(exists=True, path_type=Path), help="Pronunciations.  [default: CMUdict]")
@click.option("--lm-text", type=click.Path(exists=True, path_type=Path), help="More sentences, one on each line.")
@click.argument("text", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
def main(lexicon: Path | None, lm_text: Path | None, text: Path, out: Path) -> None:
    try:
        for name, lines in language_files(read_table(text), read_prose(lm_text) if lm_text else [], lexicon).items():
            write_lines(out / name, lines)
    except CrError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
