"""From stored answers to the tables of the report."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

from cr.errors import CrError
from cr.listen.design import INTELLIGIBILITY, MUSHRA, Design
from cr.listen.statistics import Estimate, estimate, fails_screening, holm, marked_down
from cr.listen.store import Item, Store
from cr.listen.transcripts import score

MEASURES = {"words": "Words correct (%)", "keywords": "Keywords correct (%)", "quality": "MUSHRA score"}
COUNTED = "counted"

Row = dict[str, Any]


@dataclass(frozen=True)
class Policy:
    """Who is counted, and what is compared."""

    exclude: Collection[int] = ()
    screen: bool = True
    unfinished: bool = False
    all_pairs: bool = False


@dataclass(frozen=True)
class Results:
    """`means` is keyed by measure and then by version. The lists are the rows of the report's tables."""

    design: Design
    policy: Policy
    means: dict[str, dict[str, Estimate]]
    pairs: list[Row]
    listeners: list[Row]
    ratings: list[Row]
    transcripts: list[Row]


def split_name(version: str) -> tuple[str, str]:
    """The condition and the system of `CONDITION/SYSTEM`. A plain name has the condition ""."""
    condition, _, system = version.rpartition("/")
    return condition, system


def analyse(folder: Path, policy: Policy) -> Results:
    design, store = Design.load(folder), Store(folder)
    everyone = store.listeners()
    if unknown := set(policy.exclude) - {listener.number for listener in everyone}:
        raise CrError(f"{folder}: there is no listener {min(unknown)} to exclude")
    listeners: list[Row] = []
    answers: dict[str, list[Row]] = {MUSHRA: [], INTELLIGIBILITY: []}
    for listener in everyone:
        scored = [item for item in store.items(listener.number) if not item.practice]
        for task in design.tasks:
            items = [item for item in scored if item.task == task]
            standing = _standing(items, policy)
            listeners.append({"listener": listener.number, "name": listener.name, "task": task} | standing)
            answers[task] += [_answer(item, design, standing["status"]) for item in items if item.sent]
    if not any(answers.values()):
        raise CrError(f"{folder}: no listener has answered yet; start the test with `cr listen serve`")
    means, pairs = {}, []
    for measure, values in _listener_values(answers[MUSHRA], answers[INTELLIGIBILITY]).items():
        means[measure] = {version: estimate(list(values[version].values())) for version in design.versions}
        pairs += _compare(measure, values, design.versions, policy.all_pairs)
    return Results(design, policy, means, pairs, listeners, answers[MUSHRA], answers[INTELLIGIBILITY])


def _standing(items: list[Item], policy: Policy) -> Row:
    """How far one listener got with one task, and whether their answers count."""
    sent = [item for item in items if item.sent]
    hidden = [int(item.answer or 0) for item in sent if item.task == MUSHRA and item.version == 0]
    if items[0].listener in policy.exclude:
        status = "excluded on request"
    elif not sent or (len(sent) < len(items) and not policy.unfinished):
        status = "unfinished"
    elif policy.screen and fails_screening(hidden):
        status = "screened out"
    else:
        status = COUNTED
    return {
        "pages_sent": len({item.page for item in sent}),
        "pages": len({item.page for item in items}),
        "reference_marked_down": marked_down(hidden) if hidden else None,
        "status": status,
    }


def _answer(item: Item, design: Design, status: str) -> Row:
    sentence = design.sentences[item.sentence]
    row = {
        "listener": item.listener,
        "status": status,
        "page": item.page + 1,
        "sent_utc": item.sent,
        "sentence": sentence.id,
        "version": design.versions[item.version],
        "plays": item.plays,
    }
    if item.task == MUSHRA:
        return row | {"position": item.slot + 1, "rating": item.answer}
    counts = score(sentence.words, sentence.keywords, str(item.answer))
    return row | {"said": " ".join(sentence.words), "typed": item.answer} | asdict(counts)


def _listener_values(ratings: list[Row], transcripts: list[Row]) -> dict[str, dict[str, dict[int, float]]]:
    """By measure and version, each counted listener's mean rating or share of all the words that they heard."""
    observed = [
        (measure, row, 100 * row[f"{measure}_right"] / row[measure], row[measure])
        for measure in ("words", "keywords")
        for row in transcripts
        if row[measure]
    ] + [("quality", row, row["rating"], 1) for row in ratings]
    cells = defaultdict(list)
    for measure, row, value, weight in observed:
        if row["status"] == COUNTED:
            cells[measure, row["version"], row["listener"]].append((value, weight))
    values: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for (measure, version, listener), cell in cells.items():
        values[measure][version][listener] = fmean(*zip(*cell, strict=True))
    return values


def _compare(measure: str, values: dict[str, dict[int, float]], versions: list[str], all_pairs: bool) -> list[Row]:
    """Paired t-tests of each later version minus each earlier one in its condition."""
    pairs = [(b, a) for a, b in combinations(versions, 2) if all_pairs or split_name(a)[0] == split_name(b)[0]]
    tests = [estimate([values[b][n] - values[a][n] for n in values[b] if n in values[a]]) for b, a in pairs]
    return [
        {"measure": measure, "version": b, "minus": a} | estimate_row(test) | {"t": test.t, "p": test.p, "p_holm": p}
        for (b, a), test, p in zip(pairs, tests, holm([test.p for test in tests]), strict=True)
    ]


def estimate_row(value: Estimate) -> Row:
    return {"listeners": value.count, "mean": value.mean, "low_95": value.low, "high_95": value.high}
