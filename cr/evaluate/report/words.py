"""Transcripts with their wrong words marked, in the form in which the scorer counted them."""

import re
from functools import lru_cache
from itertools import zip_longest

from cr.evaluate.summary import Scores, Utterance
from cr.io.language import ENGLISH

WRONG, MISSED = "!", "?"


@lru_cache(maxsize=100_000)
def _counted(text: str, language: str) -> str:
    from cr.evaluate.error_rates import normalise

    return " ".join(normalise(text, language))


def _word(word: str, mark: str = "") -> str:
    return (mark or "=" * word.startswith((WRONG, MISSED, "="))) + word


@lru_cache(maxsize=100_000)
def _aligned(said: str, heard: str) -> str:
    import jiwer

    if said == heard or not said:
        return " ".join(map(_word, heard.split()))
    wanted, written, words = said.split(), heard.split(), []
    for chunk in jiwer.process_words(said, heard).alignments[0]:
        if chunk.type == "delete":
            words += [_word(word, MISSED) for word in wanted[chunk.ref_start_idx : chunk.ref_end_idx]]
        else:
            mark = WRONG * (chunk.type != "equal")
            words += [_word(word, mark) for word in written[chunk.hyp_start_idx : chunk.hyp_end_idx]]
    return " ".join(words)


def mark_words(scores: Scores, row: Utterance | None) -> str | None:
    """What the recogniser heard: None if it did not listen, and empty if it heard nothing.

    A word that was not said begins with `!`, and one that was said but left out with `?`. A right word that would
    itself begin with a mark is given a leading `=`. So "a b c d" heard as "a x c" gives "a !x c ?d".
    """
    if row is None or row.heard is None:
        return None
    if "words" in row.scores and "wer" not in row.scores and "cer" not in row.scores:  # a grammar's slots
        slots = zip_longest(row.heard.split(), (row.text or "").lower().split())
        return " ".join(_word(heard, WRONG * (heard != said)) for heard, said in slots if heard)
    named = re.search(r"language (\w+)", scores.recogniser or "")
    said, heard = (_counted(text or "", named[1] if named else ENGLISH) for text in (row.text, row.heard))
    return _aligned(said, heard) if re.search(r"\w", heard) else ""
