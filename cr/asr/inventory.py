"""Which pdfs make up each word.

A phone is two states in a row, each with a self-loop, so it lasts at least two frames: 20 ms or 32 ms. Transitions
carry no weight. Silence is two states that share pdf 0.
"""

import string
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

STATES_PER_PHONE = 2
SILENCE_PDF = 0
SILENCE, GARBAGE, UNKNOWN = "<sil>", "<spn>", "<unk>"
MIN_TOKENS = 8  # of a word, for pdfs of its own; of a letter, for it to stand in for a phone
MAX_PDFS = 600

Lexicon = Mapping[str, list[tuple[str, ...]]]
Chain = tuple[int, ...]  # the pdf of each state of one pronunciation


@dataclass(frozen=True)
class Inventory:
    """`phones` and `origins` give each pdf's phone and the monophone pdf it came from; `shared` is by phone."""

    words: dict[str, list[Chain]]
    shared: dict[int, Chain]
    phones: list[int]
    origins: list[int]
    phone_names: list[str]


def look_up(word: str, lexicon: Lexicon) -> list[tuple[str, ...]]:
    """A word's pronunciations, failing which those of its bare form in either case, or of its hyphenated parts."""
    bare = word.strip(string.punctuation)
    for form in (word, word.lower(), word.upper(), bare, bare.lower(), bare.upper()):
        if form in lexicon:
            return lexicon[form]
    if "-" in bare:
        parts = [look_up(part, lexicon) for part in bare.split("-")]
        if all(parts):
            return [tuple(phone for part in parts for phone in part[0])]
    return []


def pronounce(vocabulary: Iterable[str], tokens: Counter[str], lexicon: Lexicon) -> Lexicon:
    """Pronounce every word. One that the lexicon lacks is spelt: letters stand in for phones, rare ones as garbage."""
    found = {word: [] if word[0] in "<[" and word not in lexicon else look_up(word, lexicon) for word in vocabulary}
    spelt = {word: [] if word[0] in "<[" else [f"<{c}>" for c in word.lower() if c.isalnum()] for word in found}
    letters = Counter(c for word in tokens.elements() if not found[word] for c in spelt[word])
    for word in found:
        spelling = tuple(letter if letters[letter] >= MIN_TOKENS else GARBAGE for letter in spelt[word])
        found[word] = found[word] or [spelling or (GARBAGE,)]
    return found


def monophone_inventory(lexicon: Lexicon) -> Inventory:
    names = [SILENCE, *sorted({phone for forms in lexicon.values() for form in forms for phone in form})]
    phones = [0] + [phone for phone in range(1, len(names)) for _ in range(STATES_PER_PHONE)]
    shared = {p: tuple(range(phones.index(p), phones.index(p) + STATES_PER_PHONE)) for p in range(1, len(names))}
    by_name = {names[phone]: chain for phone, chain in shared.items()}
    words = {word: [sum((by_name[phone] for phone in form), ()) for form in lexicon[word]] for word in sorted(lexicon)}
    return Inventory(words, shared, phones, list(range(len(phones))), names)


def word_inventory(monophones: Inventory, heard: Counter[tuple[str, Chain]]) -> Inventory:
    """Give frequent words pdfs of their own, for the pronunciations that were `heard` often; the rest go on sharing."""
    tokens = Counter(word for word, _ in heard.elements())
    origins = [SILENCE_PDF]
    words: dict[str, list[Chain]] = {}
    for word, count in tokens.most_common():
        forms = sorted(monophones.words[word], key=lambda chain: -heard[word, chain])
        forms = forms[:1] + [chain for chain in forms[1:] if heard[word, chain] >= max(MIN_TOKENS, count / 4)]
        if count >= MIN_TOKENS and len(origins) + sum(map(len, forms)) + len(monophones.phones) <= MAX_PDFS:
            words[word] = []
            for chain in forms:
                words[word].append(tuple(range(len(origins), len(origins) + len(chain))))
                origins += chain
    others = {word: forms for word, forms in monophones.words.items() if word not in words}
    needed = sorted({pdf for forms in others.values() for chain in forms for pdf in chain})
    moved = {pdf: len(origins) + at for at, pdf in enumerate(needed)}
    origins += needed
    words |= {word: [tuple(moved[pdf] for pdf in chain) for chain in forms] for word, forms in others.items()}
    shared = {p: tuple(moved[pdf] for pdf in chain) for p, chain in monophones.shared.items() if chain[0] in moved}
    return Inventory(words, shared, [monophones.phones[pdf] for pdf in origins], origins, monophones.phone_names)
