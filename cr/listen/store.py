"""The answers, in SQLite.

A listener's whole order is written when they join, one row per stimulus, and the rows are filled in as they answer.
So the file alone says what each listener heard and where they are.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cr.errors import CrError
from cr.listen.design import Page

FORMAT = 2
CHANGED = "changed INTEGER NOT NULL DEFAULT 0"  # the column that format 1 lacks
SCHEMA = f"""
CREATE TABLE listeners (number INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE, name TEXT NOT NULL);
CREATE TABLE items (
    listener INTEGER NOT NULL REFERENCES listeners, page INTEGER NOT NULL, slot INTEGER NOT NULL,
    task TEXT NOT NULL, practice INTEGER NOT NULL, sentence INTEGER NOT NULL, version INTEGER NOT NULL,
    plays INTEGER NOT NULL DEFAULT 0, answer, sent TEXT, {CHANGED},
    PRIMARY KEY (listener, page, slot)
);
PRAGMA user_version = {FORMAT};
"""

Answer = int | str | None  # a rating, typed text, or nothing yet


class Entry(NamedTuple):
    """What a browser knows of one stimulus. `changed` is when the answer was given, in milliseconds since 1970."""

    answer: Answer
    plays: int
    changed: int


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
    changed: int = 0

    @property
    def entry(self) -> Entry:
        return Entry(self.answer, self.plays, self.changed)


class Store:
    """Every call is one transaction on its own connection, so threads and processes may share the file."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "answers.sqlite"

    def create(self) -> None:
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript(SCHEMA)

    @contextmanager
    def _transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """A file of format 1 is read as it is, and is brought up to date by the first write."""
        uri = f"{self.path.resolve().as_uri()}?mode=rw"  # a missing file is an error, never a fresh start
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=60)) as db, db:
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                if (found := db.execute("PRAGMA user_version").fetchone()[0]) not in (1, FORMAT):
                    raise CrError(f"{self.path}: format {found}, but this version of cr reads formats 1 and {FORMAT}")
                if write and found == 1:
                    db.execute(f"ALTER TABLE items ADD COLUMN {CHANGED}")
                    db.execute(f"PRAGMA user_version = {FORMAT}")
                yield db
        except sqlite3.Error as error:
            raise CrError(f"{self.path}: {error}") from error

    def join(self, token: str, name: str, pages: Callable[[int], list[Page]]) -> Listener:
        """Enrol a listener, whose number `pages` turns into their order. A token that is known enrols nobody."""
        with self._transaction(write=True) as db:
            if row := db.execute("SELECT * FROM listeners WHERE token = ?", (token,)).fetchone():
                return Listener(*row)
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

    def open_page(self, listener: int) -> list[Item]:
        """The items of the first page not yet sent; none once the listener has finished."""
        first = "SELECT page FROM items WHERE listener = :listener AND sent IS NULL ORDER BY page LIMIT 1"
        with self._transaction() as db:
            query = f"SELECT * FROM items WHERE listener = :listener AND page = ({first}) ORDER BY slot"
            return [Item(*row) for row in db.execute(query, {"listener": listener})]

    def progress(self, listener: int, task: str) -> tuple[int, int]:
        """As `count_pages` of the listener's items in one task."""
        pages = "items WHERE listener = ? AND task = ? AND slot = 0 AND NOT practice"
        with self._transaction() as db:
            return db.execute(f"SELECT count(sent), count(*) FROM {pages}", (listener, task)).fetchone()

    def save(self, listener: int, page: int, entries: list[Entry], send: bool) -> list[Item]:
        """Merge one entry per slot into a page, and return the page as it then stands.

        Each slot keeps its latest answer and its highest count of plays. So it does no harm if entries come twice,
        late, or from a tab that is out of date. `send` closes the page if all of it has been played and answered.
        A closed page never changes.
        """
        here = "listener = ? AND page = ?"
        with self._transaction(write=True) as db:
            for slot, (answer, plays, changed) in enumerate(entries):
                db.execute(
                    "UPDATE items SET answer = CASE WHEN ? > changed THEN ? ELSE answer END, changed = max(changed, ?),"
                    f" plays = max(plays, ?) WHERE {here} AND slot = ? AND sent IS NULL",
                    (changed, answer, changed, plays, listener, page, slot),
                )
            lacking = f"SELECT 1 FROM items WHERE {here} AND (answer IS NULL OR plays = 0)"
            if send and not db.execute(lacking, (listener, page)).fetchone():
                db.execute(f"UPDATE items SET sent = datetime('now') WHERE {here} AND sent IS NULL", (listener, page))
            rows = db.execute(f"SELECT * FROM items WHERE {here} ORDER BY slot", (listener, page))
            return [Item(*row) for row in rows]


def count_pages(items: list[Item]) -> tuple[int, int]:
    """How many of these items' pages have been sent, and how many there are. Practice is not counted."""
    pages = {item.page: item.sent is not None for item in items if not item.practice}
    return sum(pages.values()), len(pages)
