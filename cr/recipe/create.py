"""Writing a new recipe from the template, whose steps/ and utils/ are links to the repository's."""

import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

from cr.errors import CrError
from cr.io.atomic import MARKER, atomic_dir
from cr.recipe.additions import parse_pair

TEMPLATE = Path(__file__).with_name("template")


def _set_default(script: Path, name: str, value: str | list[str]) -> None:
    empty, given = ("", shlex.quote(value)) if isinstance(value, str) else ("()", f"({shlex.join(value)})")
    script.write_text(script.read_text("utf-8").replace(f"\n{name}={empty}\n", f"\n{name}={given}\n", 1), "utf-8")


def create_recipe(folder: Path, defaults: Mapping[str, Path | str | None], tests: Sequence[str] = ()) -> None:
    """`defaults` are values for the options of run.sh, and `tests` those of its --test."""
    tests = [f"--test={'='.join(parse_pair('test', argument))}" for argument in tests]
    if folder.is_dir() and any(folder.iterdir()):
        raise CrError(f"{folder}: is not empty; name a new folder for the recipe, and the audio with --corpus")
    with atomic_dir(folder) as temporary:
        shutil.copytree(TEMPLATE, temporary, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
        for name, value in defaults.items():
            if value:
                _set_default(temporary / "run.sh", name, str(value.resolve()) if isinstance(value, Path) else value)
        _set_default(temporary / "run.sh", "default_tests", tests)
        programs = dict.fromkeys([str(Path(sys.executable).parent), sysconfig.get_path("scripts")])
        _set_default(temporary / "path.sh", "cr_bin", ":".join(programs))
        for file in temporary.rglob("*"):
            if file.is_file() and file.read_bytes().startswith(b"#!"):
                file.chmod(0o755)
    (folder / MARKER).unlink()  # the recipe is now the user's, and no command may replace it
