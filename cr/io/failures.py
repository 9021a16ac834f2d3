"""Finishing the other utterances when one is bad, without ever reporting success."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from cr.errors import CrError

log = logging.getLogger(__name__)


class FailedUtterances(CrError):
    """Some utterances failed, and all the others were finished."""


def name_some(ids: list[str], most: int = 10) -> str:
    """A list of ids that is short enough for a one-line message."""
    return ", ".join(ids[:most]) + (f" and {len(ids) - most} more" if len(ids) > most else "")


class Failures:
    """Collects the errors of single utterances, and raises one that names them all on leaving."""

    def __init__(self) -> None:
        self.causes: dict[str, str] = {}

    @contextmanager
    def guard(self, utterance: str) -> Iterator[None]:
        try:
            yield
        except CrError as error:
            self._note(utterance, error)

    def successes[Result](self, outcomes: Iterable[tuple[str, Result | CrError]]) -> Iterator[tuple[str, Result]]:
        """For work in other processes, which return each utterance's error in place of its result."""
        for utterance, outcome in outcomes:
            if isinstance(outcome, CrError):
                self._note(utterance, outcome)
            else:
                yield utterance, outcome

    def _note(self, utterance: str, error: CrError) -> None:
        log.error("%s failed: %s", utterance, error)
        self.causes.setdefault(utterance, str(error))

    def __enter__(self) -> Self:
        return self

    def raise_any(self) -> None:
        if self.causes:
            count, first = len(self.causes), next(iter(self.causes.values()))
            noun = "utterance" if count == 1 else "utterances"
            raise FailedUtterances(f"{count} {noun} failed: {name_some(list(self.causes))} ({first})")

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.raise_any()
