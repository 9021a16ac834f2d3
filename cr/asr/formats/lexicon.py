"""Pronunciation lexicons: Kaldi's lexicon.txt and lexiconp.txt, and the format of CMUdict."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path

from cr.asr.inventory import Lexicon, look_up
from cr.errors import CrError
from cr.io.failures import name_some
from cr.io.language import ENGLISH, detect_language
from cr.io.text import read_lines

log = logging.getLogger(__name__)

BRITISH = {"z": ("Z", "EH", "D")}


def read_lexicon(path: Path | str) -> Lexicon:
    """Each word's pronunciations, without probabilities or ARPAbet's stress marks."""
    lexicon: dict[str, list[tuple[str, ...]]] = {}
    for number, line in read_lines(path):
        if line.startswith(";;;"):
            continue
        word, *phones = line.partition(" # ")[0].split()
        while phones and re.fullmatch(r"\d*\.\d+(e-\d+)?|1", phones[0]):  # probabilities
            del phones[0]
        if not phones:
            raise CrError(f"{path}:{number}: expected a word and its phones")
        forms = lexicon.setdefault(re.sub(r"(?<=.)\(\d+\)$", "", word), [])
        if (form := tuple(re.sub(r"^([A-Z]{2})[012]$", r"\1", phone) for phone in phones)) not in forms:
            forms.append(form)
    if not lexicon:
        raise CrError(f"{path}: holds no words")
    return lexicon


def default_lexicon() -> Lexicon:
    """CMUdict, as Carnegie Mellon's PocketSphinx ships it under the BSD licence, and the British name of Z."""
    from pocketsphinx import get_model_path

    lexicon = read_lexicon(Path(get_model_path("en-us"), "cmudict-en-us.dict"))
    return {**lexicon, **{word: [*lexicon[word], form] for word, form in BRITISH.items()}}


def choose_lexicon(path: Path | str | None, spoken: Iterable[str], fate: str = "modelled by spelling") -> Lexicon:
    """The lexicon for the `spoken` words: the user's if there is one, and else CMUdict if they are English.

    Another language gets an empty one, so that all its words are modelled by spelling. CMUdict has entries for many
    foreign words, such as German "die" and "und", but gives the sounds of English. Warnings tell the `fate` that the
    caller has for words without an entry.
    """
    words = list(spoken)
    if not path and (language := detect_language(words)) != ENGLISH:
        log.warning("the transcripts are not English (%s), so words are %s; see --lexicon", language, fate)
        return {}
    lexicon = read_lexicon(path) if path else default_lexicon()
    if missing := [word for word in sorted(words) if not look_up(word, lexicon)]:
        log.warning("%s lacks these words, so they are %s: %s", path or "CMUdict", fate, name_some(missing))
    return lexicon
