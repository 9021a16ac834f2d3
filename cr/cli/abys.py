from pathlib import Path
from typing import Any

import click

from cr.cli._abys import SETTINGS, open_task, split_arguments, task_options
from cr.cli._options import PATH


@click.command(context_settings=SETTINGS)
@task_options
@click.option("--text", type=click.Path(dir_okay=False, path_type=Path), help="Write the recogniser's hypotheses.")
@click.option("--write-masks", metavar="WSPECIFIER", help="Write masks re-estimated from the result.")
@click.option("--write-audio", type=PATH, help="Write a data directory of resynthesised audio.")
@click.argument("arguments", nargs=-1, metavar="[--NAME=VALUE]... MODEL_DIR AUDIO FEATS_WSPECIFIER")
def command(
    configs: tuple[Path, ...],
    text: Path | None,
    write_masks: str | None,
    write_audio: Path | None,
    arguments: tuple[str, ...],
    **given: Any,
) -> None:
    """Repair masked MFCCs, with a recogniser as the prior.

    MODEL_DIR is from `cr align`, or is Kaldi's. AUDIO is the noisy speech: a data directory, a folder or an
    rspecifier. Settings such as --alpha=0.3 are listed in docs/abys.md; --iterations=0 gives direct masking.

    \b
    cr abys --masks scp:masks.scp --text hyp.txt exp/ali data/noisy ark:feats.ark
    """
    from cr.io.archive import ArchiveWriter
    from cr.io.datadir import data_files
    from cr.pipeline.abys import abys, layered_options

    values, (model, audio, wspecifier) = split_arguments(arguments)
    options = layered_options(configs, values)
    feats, masks = ArchiveWriter(wspecifier), ArchiveWriter(write_masks) if write_masks else None
    with open_task(model, audio, given) as task:
        tables = [path for table in (task.masks, task.start, task.doubts) if table for path in table.files]
        own = [task.data.path / name for name in data_files(task.data.path) if name != "feats.scp"]
        for writer in filter(None, (feats, masks, ArchiveWriter.to_files(text) if text else None)):
            writer.protect(
                [
                    *tables,
                    *configs,
                    given["network"],
                    given["guide"],
                    *own,
                    task.data.path,
                    *task.data.recordings.values(),
                ]
            )
        abys(task, options, feats, text, masks, write_audio)
