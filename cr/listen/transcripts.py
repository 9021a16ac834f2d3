"""Score what a listener typed against what was said."""

import re
import unicodedata
from dataclasses import dataclass

from num2words import num2words
from rapidfuzz.distance import LCSseq

# Spellings that sound alike, so that no listener could have told them apart. The first of each group stands for all.
SOUND_ALIKE = (
    "one won, two to too, four for, eight ate, blue blew, by buy bye, in inn, "
    "a ay, b be bee, c see sea cee, d dee, e ee, f ef eff, g gee, h aitch haitch, i eye, j jay, k kay, l el ell, m em, "
    "n en, o oh, p pee pea, q cue queue, r are ar, s es ess, t tee tea, u you, v vee, x ex, y why, z zed zee"
)
CANONICAL = {word: group.split()[0] for group in SOUND_ALIKE.split(",") for word in group.split()}
LONGEST_NUMBER = 9  # digits; longer runs are read one digit at a time


@dataclass(frozen=True)
class Score:
    words_right: int
    words: int
    keywords_right: int
    keywords: int


def _spell_number(digits: str) -> list[str]:
    if len(digits) > LONGEST_NUMBER or digits.startswith("0"):
        return [num2words(int(digit)) for digit in digits]
    return [word for word in re.findall(r"[a-z]+", num2words(int(digits))) if word != "and"]


def normalise(text: str) -> list[str]:
    """The words of `text`, without case, punctuation or differences of spelling that cannot be heard."""
    text = re.sub(r"['’]|(?<=\d),(?=\d{3}\b)", "", unicodedata.normalize("NFKC", text).casefold())
    text = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    words: list[str] = []
    for digits, word in re.findall(r"([0-9]+)|([^0-9 ]+)", text):
        words += _spell_number(digits) if digits else [word]
    return [CANONICAL.get(word, word) for word in words]


def score(said: list[str], keywords: list[int], typed: str) -> Score:
    """Count the words of `said` that `typed` has in the same order. `keywords` holds positions in `said`."""
    expected = [(word, position in keywords) for position, written in enumerate(said) for word in normalise(written)]
    blocks = LCSseq.opcodes([word for word, _ in expected], normalise(typed)).as_matching_blocks()
    right = [is_keyword for block in blocks for _, is_keyword in expected[block.a : block.a + block.size]]
    return Score(len(right), len(expected), sum(right), sum(is_keyword for _, is_keyword in expected))
