from pathlib import Path

import click

from cr.cli import _options as options


@click.command()
@click.argument("arguments", metavar="[MODEL_DIR] AUDIO WSPECIFIER", nargs=-1)
@click.option("--write-doubts", metavar="WSPECIFIER", help="Write each cell's expected error, for `cr abys --doubts`.")
@options.segments
@options.jobs
def command(arguments: tuple[str, ...], write_doubts: str | None, segments: Path | None, job: int, nj: int) -> None:
    """Estimate ratio masks, frames by FFT bins.

    Without MODEL_DIR, the shipped base estimates them for any talker. A talker's model or a `mask` baseline also
    serves. AUDIO is an rspecifier, a data directory or a folder.
    """
    if len(arguments) not in (2, 3):
        raise click.UsageError("expected [MODEL_DIR] AUDIO WSPECIFIER")
    from cr.io.archive import ArchiveWriter
    from cr.pipeline.features import open_audio_source
    from cr.pipeline.masks import estimate_masks
    from cr.systems.loading import load_system

    system = load_system(arguments[0] if len(arguments) == 3 else None)
    masks, doubts = ArchiveWriter(arguments[-1]), ArchiveWriter(write_doubts) if write_doubts else None
    if doubts and doubts.ark == masks.ark:
        raise click.UsageError("the masks and the doubts need an archive each")
    with open_audio_source(arguments[-2], segments, job, nj) as data:
        estimate_masks(system, data, masks, doubts)
