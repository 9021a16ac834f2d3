"""Slot grammars, in which a sentence takes one word from each slot in turn."""

from dataclasses import dataclass
from pathlib import Path

from cr.errors import CrError
from cr.io.text import read_lines


@dataclass(frozen=True)
class Grammar:
    """`slots` holds each slot's words in lower case; `keywords` holds the indices of the keyword slots."""

    slots: tuple[tuple[str, ...], ...]
    keywords: tuple[int, ...]

    @classmethod
    def load(cls, path: Path) -> Grammar:
        """One slot a line, its words separated by spaces. A leading `*` marks a keyword slot, and `#` a comment."""
        slots: list[tuple[str, ...]] = []
        keywords = []
        for number, line in read_lines(path):
            if line.startswith("#"):
                continue
            words = line.partition("#")[0].removeprefix("*").lower().split()
            if not words:
                raise CrError(f"{path}:{number}: this slot has no words")
            if line.startswith("*"):
                keywords.append(len(slots))
            slots.append(tuple(dict.fromkeys(words)))
        if not slots:
            raise CrError(f"{path}: the grammar has no slots")
        return cls(tuple(slots), tuple(keywords))

    def accepts(self, text: str) -> bool:
        words = text.lower().split()
        return len(words) == len(self.slots) and all(word in slot for word, slot in zip(words, self.slots, strict=True))

    def examples(self, count: int) -> list[list[str]]:
        """Sentences whose words are spread evenly over each slot."""
        return [[slot[(2 * i + 1) * len(slot) // (2 * count)] for slot in self.slots] for i in range(count)]

    def accuracies(self, text: str, heard: str) -> dict[str, float]:
        """The percentages of words and of keywords that are right, for two sentences of the grammar."""
        right = [100.0 * (a == b) for a, b in zip(text.lower().split(), heard.split(), strict=True)]
        scores = {"words": sum(right) / len(right)}
        if self.keywords:
            scores["keywords"] = sum(right[i] for i in self.keywords) / len(self.keywords)
        return scores
