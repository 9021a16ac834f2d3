"""The answers, in SQLite.

A listener's whole order is written when they join, one row per stimulus, and the rows are filled in as they answer.
So the file alone says what each listener heard and where they are.
"""

import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cr.errors import CrError
from cr.listen.design import Page

FORMAT = 1
SCHEMA = f"""
CREATE TABLE listeners (number INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE, name TEXT NOT NULL);
CREATE TABLE items (
    listener INTEGER NOT NULL REFERENCES listeners, page INTEGER NOT NULL, slot INTEGER NOT NULL,
    task TEXT NOT NULL, practice INTEGER NOT NULL, sentence INTEGER NOT NULL, version INTEGER NOT NULL,
    plays INTEGER NOT NULL DEFAULT 0, answer, sent TEXT,
    PRIMARY KEY (listener, page, slot)
);
PRAGMA user_version = {FORMAT};
"""

Answer = int | str | None  # a rating, typed text, or nothing yet


@dataclass(frozen=True)
class Listener:
    number: int
    token: str  # the secret in their personal address
    name: str


@dataclass(frozen=True)
class Item:
    """One stimulus on one listener's page. `sent` is the UTC time at which the page was sent, or None."""

    listener: int
    page: int
    slot: int
    task: str
    practice: bool
    sentence: int
    version: int
    plays: int
    answer: Answer
    sent: str | None


class Store:
    """Every call is one transaction on its own connection, so threads and processes may share the file."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "answers.sqlite"

    def create(self) -> None:
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript(SCHEMA)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        uri = f"{self.path.resolve().as_uri()}?mode=rw"  # a missing file is an error, never a fresh start
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=60, isolation_level="IMMEDIATE")) as db, db:
                if (found := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
                    raise CrError(f"{self.path}: format {found}, but this version of cr reads format {FORMAT}")
                yield db
        except sqlite3.Error as error:
            raise CrError(f"{self.path}: {error}") from error

    def join(self, name: str, pages: Callable[[int], list[Page]]) -> Listener:
        """Enrol a listener, whose number `pages` turns into their order."""
        token = secrets.token_urlsafe(16)
        with self._transaction() as db:
            number = db.execute("INSERT INTO listeners (token, name) VALUES (?, ?)", (token, name)).lastrowid
            assert number is not None
            db.executemany(
                "INSERT INTO items (listener, page, slot, task, practice, sentence, version) VALUES (?,?,?,?,?,?,?)",
                (
                    (number, index, slot, page.task, page.practice, page.sentence, version)
                    for index, page in enumerate(pages(number))
                    for slot, version in enumerate(page.versions)
                ),
            )
        return Listener(number, token, name)

    def find(self, token: str) -> Listener | None:
        with self._transaction() as db:
            row = db.execute("SELECT * FROM listeners WHERE token = ?", (token,)).fetchone()
        return Listener(*row) if row else None

    def listeners(self) -> list[Listener]:
        with self._transaction() as db:
            return [Listener(*row) for row in db.execute("SELECT * FROM listeners ORDER BY number")]

    def items(self, listener: int) -> list[Item]:
        with self._transaction() as db:
            rows = db.execute("SELECT * FROM items WHERE listener = ? ORDER BY page, slot", (listener,))
            return [Item(*row) for row in rows]

    def save(self, listener: int, page: int, answers: list[tuple[Answer, int]], send: bool) -> None:
        """Store each slot's (answer, plays). `send` closes the page; a closed page never changes."""
        with self._transaction() as db:
            db.executemany(
                "UPDATE items SET answer = ?, plays = ?, sent = CASE WHEN ? THEN datetime('now') END"
                " WHERE listener = ? AND page = ? AND slot = ? AND sent IS NULL",
                ((answer, plays, send, listener, page, slot) for slot, (answer, plays) in enumerate(answers)),
            )
