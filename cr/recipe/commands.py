"""The shell command of an outside system, as `--also SYSTEM=COMMAND` gives it."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cr.errors import CrError
from cr.io.entries import files_of
from cr.io.ownership import digest

FOLDERS, FILES = ("in", "out"), ("in_file", "out_file")
PLACE = re.compile(r"(?<!\$)\{((?i:in|out)\w*)\}")
QUOTED = re.compile(r"""('[^']*'|"(?:\\.|[^"\\])*"|\\.)""", re.DOTALL)
CALLERS_PATH = "CR_CALLERS_PATH"  # $PATH as it was before the recipe's path.sh put cr's own Python first


def _environment() -> dict[str, str]:
    """A command finds the programs that it would find in the user's shell, and after those the recipe's."""
    paths = filter(None, (os.environ.get(CALLERS_PATH), os.environ.get("PATH")))
    return os.environ | {"PATH": os.pathsep.join(paths)}


@dataclass(frozen=True)
class Command:
    """It runs once with {in} and {out} as folders, or once for each {in_file} and {out_file}."""

    typed: str

    @property
    def text(self) -> str:
        """With its places. A command that marks none takes the two folders as its last arguments."""
        text = shlex.quote(os.path.join(".", self.typed)) if os.path.isfile(self.typed) else self.typed.strip()
        return text if PLACE.search(text) else f"{text} {{in}} {{out}}"

    @property
    def per_file(self) -> bool:
        return FILES[0] in PLACE.findall(self.text)

    def check(self) -> None:
        """Raise what can be told without running it."""
        if set(PLACE.findall(self.text)) not in (set(FOLDERS), set(FILES), {FILES[0], FOLDERS[1]}):
            raise CrError("the command must hold {in} and {out}, or {in_file} and {out_file}, or none of these")
        if (syntax := subprocess.run(["bash", "-n", "-c", self.text], capture_output=True, text=True)).returncode:
            cause = syntax.stderr.splitlines()[0].partition("line ")[2].partition(": ")[2]
            raise CrError(f"bash cannot read the command: {cause}; to place the folders, write {{in}} and {{out}}")
        if first := re.match(r"([\w./+-]+|'[^']*')(?=\s)", self.text):
            program = first[0].strip("'")
            lookup = ["bash", "-c", 'type -- "$1"', "bash", program]
            if subprocess.run(lookup, capture_output=True, env=_environment()).returncode:
                raise CrError(f"{program}: is not a program that can be run from {Path.cwd()}")

    def fingerprint(self) -> str:
        """Changes with the command, and with any file that it names, such as a script or a checkpoint."""
        line = os.path.expandvars(re.sub(r"(?<![^\s=])~/", "$HOME/", self.text))
        apart = re.sub(r"(?<=\w)=", " ", line)  # so that --model=FILE counts
        files = sorted({*files_of(f"{line} |"), *files_of(f"{apart} |")})
        return " ".join([self.typed, *(digest(file.resolve()) for file in files)])

    def filled(self, paths: Mapping[str, Path]) -> str:
        """Each path stays one word of text, whether or not its place stands between quotation marks."""

        def fill(piece: str, mark: str) -> str:
            return PLACE.sub(lambda place: mark + shlex.quote(str(paths[place[1]])) + mark, piece)

        pieces = enumerate(QUOTED.split(self.text))
        return "".join(fill(piece, piece[0] if number % 2 else "") for number, piece in pieces)

    def run(self, paths: Mapping[str, Path]) -> int:
        """Returns the exit status, which is that of the last program of a pipe that fails."""
        line = ["bash", "-o", "pipefail", "-c", self.filled(paths)]
        return subprocess.run(line, stdin=subprocess.DEVNULL, env=_environment()).returncode
