from pathlib import Path
from typing import Any

import click

from cr.cli._abys import SETTINGS, open_task, split_arguments, task_options


@click.command(context_settings=SETTINGS)
@task_options
@click.argument("arguments", nargs=-1, metavar="[--NAME=VALUE,VALUE...]... MODEL_DIR DATA OUT_CONFIG")
def command(configs: tuple[Path, ...], arguments: tuple[str, ...], **given: Any) -> None:
    """Find the settings of `cr abys` that give the fewest word errors.

    Tries every combination of the values on DATA, which needs `text`. Of equals, the first wins.

    \b
    cr abys-tune --masks scp:masks.scp --alpha=0.3,0.5 --refreshes=0,1 exp/ali data/devel best.conf
    """
    from cr.pipeline.abys import tune

    values, (model, audio, out) = split_arguments(arguments)
    with open_task(model, audio, given) as task:
        tune(task, configs, {name: text.split(",") for name, text in values.items()}, Path(out))
