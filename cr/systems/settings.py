"""A `--config` file, which may serve several systems at once. Each takes the options that it declares.

    --steps=2000         for every system that has this option
    --mask.steps=500     for `mask` alone

Where two lines set the same option of a system, the later counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from cr.errors import CrError
from cr.io.options import (
    check_limits,
    convert,
    flag,
    format_value,
    option_types,
    parse_options,
    read_option_lines,
    unknown_option,
)
from cr.systems.interface import System
from cr.systems.options import CopyOptions
from cr.systems.registry import all_systems, offered_names
from cr.systems.twin.version1.restorer import Restorer


def _options_of(system: type[System] | None) -> type:
    return system.Options if system else CopyOptions


def _check_line(key: str, text: str, systems: dict[str, type[System]]) -> None:
    """Raise unless some system takes this value."""
    prefix, _, name = key.rpartition(".")
    if prefix and prefix not in systems:
        raise CrError(f"{flag(key)}: there is no system `{prefix}`, only {offered_names()}")
    classes: list[type] = [system.Options for system in systems.values() if prefix in ("", system.name)]
    faults = []
    for owner, field in ((cls, field) for cls in classes for field in fields(cls) if field.name == name):
        try:
            return check_limits(field, convert(option_types(owner)[name], name, text))
        except CrError as error:
            faults.append(error)
    raise faults[0] if faults else unknown_option(name, {field.name for cls in classes for field in fields(cls)})


@dataclass(frozen=True)
class Settings:
    """Where a method takes no system, it answers for the stages that all systems share: damage and features."""

    lines: Sequence[tuple[str, str]] = ()
    source: Path | str = "the default settings"

    @classmethod
    def read(cls, path: Path | None) -> Settings:
        """With no file, the defaults. A line that no system takes is refused."""
        if path is None:
            return cls()
        settings, systems = cls(read_option_lines(path), path), all_systems()
        try:
            for key, text in dict(settings.lines).items():
                _check_line(key, text, systems)
        except CrError as error:
            raise CrError(f"{path}: {error}") from error
        return settings

    def given(self, system: type[System] | None = None) -> dict[str, str]:
        """The text of each option that the file sets."""
        own, prefix = option_types(_options_of(system)), f"{system.name}." if system else ""
        return {name: text for key, text in self.lines if (name := key.removeprefix(prefix)) in own}

    def of(self, system: type[System] | None = None) -> Any:
        """An instance of the system's `Options`."""
        return parse_options(_options_of(system), self.given(system), self.source)

    def values(self, system: type[System] | None = None) -> dict[str, Any]:
        """The value of every option, even if this system, which may not be in use, would refuse it."""
        cls = _options_of(system)
        values = {field.name: field.default for field in fields(cls)}
        for name, text in self.given(system).items():
            try:
                values[name] = convert(option_types(cls)[name], name, text)
            except CrError:
                values[name] = text
        return values

    def text(self) -> str:
        """An option file with every value of every system. Only those that differ between systems get a prefix.

        The reader of version 1 models is named only where it would otherwise get another value.
        """
        systems = {name: self.values(system) for name, system in all_systems().items()}
        lines, unprefixed = self.values(), dict(self.lines)
        for owner, values in systems.items():
            for name, value in values.items():
                if name in unprefixed or all(others.get(name, value) == value for others in systems.values()):
                    lines.setdefault(name, value)
                if name in lines:
                    needed = lines[name] != value
                else:
                    needed = owner != Restorer.name or name in self.given(Restorer)
                if needed:
                    lines[f"{owner}.{name}"] = value
        return "".join(f"{flag(key)}={format_value(value)}\n" for key, value in lines.items())
