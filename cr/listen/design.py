"""What a listening test holds, and the order in which each listener meets it."""

import json
import random
from dataclasses import asdict, dataclass
from pathlib import Path

from cr.errors import CrError

FORMAT = 2  # format 1 has no `mid_anchor`
INTELLIGIBILITY = "intelligibility"
MUSHRA = "mushra"
TASKS = (INTELLIGIBILITY, MUSHRA)  # in this order, because MUSHRA's clean reference gives the words away


@dataclass(frozen=True)
class Sentence:
    id: str
    words: list[str]  # empty without an intelligibility task
    keywords: list[int]  # positions in `words`
    practice: bool  # a spare sentence, heard only on practice pages


@dataclass(frozen=True)
class Page:
    """One screen. `sentence` and `versions` index the design's lists; `versions` is in the order shown."""

    task: str
    practice: bool
    sentence: int
    versions: list[int]


@dataclass(frozen=True)
class Design:
    """`versions` holds names, the clean one first.

    `damaged` names the version that MUSHRA also offers under its label. `mid_anchor` names the clean audio cut at
    7 kHz, which is rated but not transcribed.
    """

    tasks: list[str]
    versions: list[str]
    damaged: str | None
    sentences: list[Sentence]
    grammar: list[list[str]]  # the words of each slot, as shown to listeners
    hear_once: bool
    seed: int
    mid_anchor: str | None = None

    @classmethod
    def load(cls, folder: Path) -> Design:
        path = folder / "design.json"
        if not path.is_file():
            raise CrError(f"{folder}: not a listening test (no design.json); make one with `cr listen new`")
        try:
            fields = json.loads(path.read_bytes())
            if (found := fields.pop("format")) not in (1, FORMAT):
                raise CrError(f"{path}: format {found!r}, but this version of cr reads formats 1 and {FORMAT}")
            return cls(**{**fields, "sentences": [Sentence(**sentence) for sentence in fields["sentences"]]})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CrError(f"{path}: damaged ({error})") from error

    def save(self, folder: Path) -> None:
        (folder / "design.json").write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n")

    @property
    def references(self) -> dict[str, int]:
        """MUSHRA's labelled references, and the version that each one copies."""
        return {"clean": 0} | ({"damaged": self.versions.index(self.damaged)} if self.damaged else {})

    def versions_in(self, task: str) -> list[str]:
        """The names of the versions that are heard in `task`."""
        return [name for name in self.versions if task == MUSHRA or name != self.mid_anchor]

    def pages(self, listener: int) -> list[Page]:
        """Everything that listener number `listener` hears, in an order fixed by that number and the seed."""
        rng = random.Random(f"{self.seed}/{listener}")
        tested = [i for i, sentence in enumerate(self.sentences) if not sentence.practice]
        spare = [i for i, sentence in enumerate(self.sentences) if sentence.practice]
        count = len(self.versions)
        pages = []
        if INTELLIGIBILITY in self.tasks:
            typed = [self.versions.index(name) for name in self.versions_in(INTELLIGIBILITY)]
            if self.hear_once:  # a cyclic Latin square: as many listeners as versions cover every file once
                files = [(s, typed[(s + listener) % len(typed)]) for s in tested]
            else:
                files = [(s, v) for s in tested for v in typed]
            rng.shuffle(files)
            pages += [Page(INTELLIGIBILITY, True, s, [0]) for s in spare]
            pages += [Page(INTELLIGIBILITY, False, s, [v]) for s, v in files]
        if MUSHRA in self.tasks:
            rng.shuffle(tested)
            trials = [(True, (spare or tested)[-1])] + [(False, s) for s in tested]
            pages += [Page(MUSHRA, practice, s, rng.sample(range(count), count)) for practice, s in trials]
        return pages


def stimulus_path(folder: Path, sentence: int, version: int | str) -> Path:
    """The audio of a version, given by its index, or of a labelled reference, given by its label."""
    return folder / "stimuli" / f"{sentence}-{version}.wav"
