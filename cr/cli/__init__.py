"""The `cr` program. Each public module here defines `command`, named after the module with `-` for `_`.

Modules import the library inside their commands, so that `cr --help` loads no numerical package.
"""

import importlib
import logging
import os
import pkgutil
from typing import Any

import click

from cr.errors import CrError, missing_package

# The headings of `cr --help`. A command that is not listed goes under the last.
GROUPS = {
    "Start here": "demo enhance enrol train score recipe",
    "Prepare and damage data": "prepare download data degrade degrade-train mix-noise",
    "Judge the results": "report listen rank",
    "Masks and analysis-by-synthesis": "compute-masks oracle-mask apply-masks abys abys-train abys-tune "
    "abys-report compute-loglikes",
    "Single stages, which the recipes call": "compute-feats align train-twin train-baseline train-paper "
    "build-dictionary train-refiner compute-affinities viterbi resynthesise",
}


class Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = {title: names.split() for title, names in GROUPS.items()}
        listed = {name for names in groups.values() for name in names}
        list(groups.values())[-1].extend(name for name in self.list_commands(ctx) if name not in listed)
        width = max(map(len, self.list_commands(ctx)))
        for title, names in groups.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), c.get_short_help_str(200)) for name, c in commands.items()])

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(m.name.replace("_", "-") for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            raise click.UsageError(error.format_message()) from error  # without its context, click prints one line
        except BrokenPipeError:
            raise
        except ModuleNotFoundError as error:
            raise click.ClickException(str(missing_package(error))) from error
        except (CrError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands)
@click.version_option(package_name="cr")
def main() -> None:
    """Restore speech by rebuilding it from clean recordings of the same talker."""
    # Jobs share the cores. OpenBLAS rounds differently on more threads, and results must not depend on --nj.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Threads that spin while they wait make training ten times slower when another program shares the cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("cr").setLevel(logging.INFO)
