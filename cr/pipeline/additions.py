"""Making a recipe's real test sets ready, and planning the work of its outside systems."""

import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cr.corpora.real import RealSet, hold_out, load_prepared, refuse_leak
from cr.errors import CrError
from cr.recipe.additions import Additions, Run
from cr.systems.registry import all_systems

log = logging.getLogger(__name__)

REMEMBERED = ".run/additions.json"
OWN_FOLDERS = ("input", "clean", "ali", "log", "report", "base", "RESULTS.md")  # of exp/
OWN_CONDITIONS = ("clean", "raw")


class Plan(NamedTuple):
    conditions: list[str]  # the simulated ones
    real: list[str]
    runs: list[Run]


def _refuse_taken_names(
    additions: Additions, data_root: Path, exp_dir: Path, conditions: Collection[str], systems: Collection[str]
) -> None:
    for name in additions.test:
        folder = data_root / f"test_{name}"
        made = (folder / "wav.scp").exists() and not (folder / "real.conf").exists()
        if made or name in (*OWN_CONDITIONS, *conditions):
            raise CrError(
                f"--test {name}: the recipe has a condition of that name; choose another, such as real_{name}"
            )
    for name in additions.systems():
        if name in (*OWN_FOLDERS, *all_systems(), *systems) or any((exp_dir / name).glob("**/network/part.json")):
            raise CrError(f"--also {name}: the recipe uses {exp_dir / name} itself; choose another name")


def _decodes(additions: Additions) -> set[str]:
    """Patterns of the folders in exp/ that are there because of them."""
    pairs = (key.partition("/") for key in additions.also)
    outside = {f"{system}/decode_{name or '*'}" for system, _, name in pairs}
    return outside | {f"*/decode_test_{name}" for name in additions.test}


def plan_additions(
    data_root: Path,
    exp_dir: Path,
    given: Mapping[str, Sequence[str]],
    conditions: Sequence[str],
    sets: Sequence[str],
    fresh: bool,
    defined: Collection[str] = (),
    systems: Collection[str] = (),
) -> Plan:
    """Write `test_<name>` for each real test set, and remember the `given` options if all is well.

    A `fresh` run has just prepared the corpus. It inherits nothing, and it alone may change the training set.
    `defined` and `systems` are names of conditions and of systems that the recipe has of its own.
    """
    additions = Additions() if fresh else Additions.read(exp_dir / REMEMBERED)
    before = _decodes(additions)
    additions.update(given, conditions, sets)
    _refuse_taken_names(additions, data_root, exp_dir, defined, systems)

    corpus, found = load_prepared(data_root, held_out=not fresh), {}
    for name, folder in additions.test.items():
        if not Path(folder).is_dir():
            raise CrError(f"{folder}: is gone; give --test {name}=DIR again, or drop the set with --test {name}=")
        text = additions.test_text.get(name)
        found[name] = RealSet.find(Path(folder), corpus, additions.test_clean.get(name), Path(text) if text else None)
    if fresh:
        hold_out(data_root, list(found.values()))
    for name, real in found.items():
        refuse_leak(data_root, real)
        real.write(data_root / f"test_{name}")
        sources = ", ".join(dict.fromkeys(str(source.path) for source, _ in real.partners.values()))
        log.info("%s: %s%s", data_root / f"test_{name}", real.describe(), sources and f"; the clean is from {sources}")
    if found and "test" not in sets:
        log.warning("real recordings are test sets, so --sets devel leaves them out")
    additions.write(exp_dir / REMEMBERED)
    for dropped in before - _decodes(additions):  # without its scores it leaves the report, and its audio stays
        for scores in exp_dir.glob(f"{dropped}/scores.json"):
            scores.unlink()
    simulated = [name for name in conditions if name not in found]
    return Plan(simulated, list(found) if "test" in sets else [], additions.runs(additions.sets(conditions, sets)))
