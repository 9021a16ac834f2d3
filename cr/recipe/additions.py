"""What `--test`, `--test-clean`, `--test-text` and `--also` add to a recipe's run, and how they are remembered."""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import NamedTuple

from cr.corpora.real import NONE
from cr.errors import CrError
from cr.io.atomic import atomic_file
from cr.recipe.commands import Command

VERSION = 1
NAME = r"[A-Za-z0-9][A-Za-z0-9_.+-]*"
FORMS = {"test": "NAME=DIR", "test_clean": "NAME=DIR", "test_text": "NAME=FILE"}
FORMS["also"] = "SYSTEM=COMMAND or SYSTEM/CONDITION=DIR"


class Run(NamedTuple):
    """One outside system on one set, such as test_rev_noise. `kind` is `command` or `folder`."""

    system: str
    data: str
    kind: str
    value: str


def parse_pair(option: str, argument: str) -> tuple[str, str]:
    """The two sides of an option's NAME=VALUE, with a path made absolute. An empty value is left empty."""
    flag = f"--{option.replace('_', '-')}"
    key, equals, value = argument.partition("=")
    if not equals or not re.fullmatch(f"{NAME}(/{NAME})?" if option == "also" else NAME, key):
        raise CrError(f"{flag} takes {FORMS[option]}, with a name of letters, digits and _.+-, not {argument!r}")
    if not value.strip():
        return key, ""
    if option == "test_clean" and value == NONE:
        return key, value
    path = os.path.expanduser(value)
    if option == "also" and "/" not in key:
        if os.path.isdir(path):
            raise CrError(f"--also {key}: {value} is a folder; give finished audio as {key}/CONDITION=DIR")
        value = path if os.path.isfile(path) else value
        try:
            Command(value).check()
        except CrError as error:
            raise CrError(f"--also {key}: {error}") from error
        return key, value
    if not (os.path.exists if option == "test_text" else os.path.isdir)(path):
        raise CrError(f"{flag} {key}: {value}: no such {'file' if option == 'test_text' else 'folder'} in {Path.cwd()}")
    return key, str(Path(path).resolve() if ".." in Path(path).parts else Path(path).absolute())


@dataclass
class Additions:
    """Each option's values, by the name before their `=`."""

    test: dict[str, str] = field(default_factory=dict)
    test_clean: dict[str, str] = field(default_factory=dict)
    test_text: dict[str, str] = field(default_factory=dict)
    also: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Additions:
        if not path.exists():
            return cls()
        try:
            if (stored := json.loads(path.read_bytes()))["version"] == VERSION:
                return cls(*(dict(stored[option.name]) for option in fields(cls)))
        except ValueError, KeyError, TypeError:
            pass
        raise CrError(f"{path}: is not of this release; delete it, and give --test and --also again")

    def write(self, path: Path) -> None:
        with atomic_file(path) as temporary:
            temporary.write_text(json.dumps({"version": VERSION} | asdict(self), indent=1))

    def update(self, given: Mapping[str, Sequence[str]], conditions: Collection[str], sets: Collection[str]) -> None:
        """Take in a run's options. A value replaces the one of its name, and an empty one drops it.

        `conditions` are the simulated ones of this run. Finished audio is kept under SYSTEM/<set>_<condition>.
        """
        for option in FORMS:
            table = getattr(self, option)
            for key, value in (parse_pair(option, argument) for argument in given.get(option, ())):
                if "/" in key:
                    key = self._with_set(key, self.sets(conditions, sets) if value else ())
                elif option in ("test_clean", "test_text") and key not in self.test:
                    raise CrError(f"--{option.replace('_', '-')} {key}: there is no --test {key}=DIR")
                if value:
                    table[key] = value
                    continue
                for dropped in (table, self.test_clean, self.test_text) if option == "test" else (table,):
                    for name in [name for name in dropped if key in (name, name.partition("/")[0])]:
                        del dropped[name]

    def _with_set(self, key: str, names: Collection[str]) -> str:
        system, condition = key.split("/")
        for name in (f"test_{condition}", condition, f"devel_{condition}"):
            if name in names or (not names and f"{system}/{name}" in self.also):
                return f"{system}/{name}"
        if names:
            offered = ", ".join(name.removeprefix("test_") for name in names)
            raise CrError(f"--also {key}: this run has no condition {condition}, only {offered}")
        return key

    def sets(self, conditions: Collection[str], sets: Collection[str]) -> list[str]:
        """The names of the sets to restore. Real recordings count as test sets."""
        simulated = [f"{part}_{name}" for part in sets for name in conditions if name not in self.test]
        return simulated + [f"test_{name}" for name in self.test if "test" in sets]

    def systems(self) -> list[str]:
        return list(dict.fromkeys(key.partition("/")[0] for key in self.also))

    def runs(self, names: Sequence[str]) -> list[Run]:
        """What the outside systems do on the sets of these `names`. Finished audio goes before a command."""
        return [
            Run(system, name, "folder", folder)
            if (folder := self.also.get(f"{system}/{name}"))
            else Run(system, name, "command", self.also[system])
            for system in self.systems()
            for name in names
            if system in self.also or f"{system}/{name}" in self.also
        ]
