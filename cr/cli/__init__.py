"""The `cr` program. Each public module here defines `command`, named after the module with `-` for `_`.

Modules import the library inside their commands, so that `cr --help` loads no numerical package.
"""

import importlib
import logging
import os
import pkgutil
from typing import Any

import click

from cr.errors import CrError


class Commands(click.Group):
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
            raise click.ClickException(f"{error.name} is not installed; see the README for cr's extras") from error
        except (CrError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands)
@click.version_option(package_name="cr")
def main() -> None:
    """Restore speech by rebuilding it from clean recordings of the same talker."""
    # Jobs share the cores. OpenBLAS rounds differently on more threads, and results must not depend on --nj.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    logging.basicConfig(format="%(message)s")
    logging.getLogger("cr").setLevel(logging.INFO)
