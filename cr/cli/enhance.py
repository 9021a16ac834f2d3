from pathlib import Path

import click

from cr.cli import _options as options

PIPE = Path("-")
MOST_ON_GPU = 8  # processes, each of which takes some of its memory


@click.command()
@click.argument("paths", metavar="[MODEL_DIR] IN OUT", type=options.PATH, nargs=-1)
@click.option("--polish", type=click.FloatRange(0, 1), help="From 0, for the most words, to 1, for the cleanest sound.")
@click.option("--channel", type=click.IntRange(0), metavar="N", help="Restore this channel alone, counted from 0.")
@click.option("--mean", is_flag=True, help="Restore the mean of the channels, and do not beamform.")
@click.option("--beamform-only", is_flag=True, help="Write the beamformer's output, and do not restore it.")
@click.option("--talker", metavar="NAME", help="Keep this talker of the model, and remove everybody else.")
@click.option("--separate", is_flag=True, help="Write a file for each of the model's talkers, and an RTTM.")
@options.config
@options.device
@click.option("--nj", type=click.IntRange(1), help="Processes.  [default: one for each core; with a GPU, at most 8]")
def command(
    paths: tuple[Path, ...],
    polish: float | None,
    channel: int | None,
    mean: bool,
    beamform_only: bool,
    talker: str | None,
    separate: bool,
    config: Path | None,
    device: str,
    nj: int | None,
) -> None:
    """Restore a file, a folder of audio or a Kaldi data directory.

    Without MODEL_DIR, the shipped base restores any talker. One file gives the file OUT.
    Otherwise OUT becomes a data directory with the audio in OUT/wav.
    Several channels are beamformed into one, which is then restored.
    Everybody who speaks is kept, unless --talker or --separate is given.
    For IN or OUT, - is a pipe of WAV, which is restored as it arrives.
    """
    if len(paths) not in (2, 3):
        raise click.UsageError("expected [MODEL_DIR] IN OUT")
    if (channel is not None) + mean + beamform_only > 1:
        raise click.UsageError("give only one of --channel, --mean and --beamform-only")
    model_dir, source, out = paths[0] if len(paths) == 3 else None, *paths[-2:]
    if model_dir is None and (source / "network" / "part.json").is_file():
        raise click.UsageError(f"{source} is a model, so IN and OUT must follow it")
    if (talker is not None) + separate + beamform_only > 1:
        raise click.UsageError("give only one of --talker, --separate and --beamform-only")
    if (beamform_only or separate) and PIPE in (source, out):
        raise click.UsageError(f"{'--separate' if separate else '--beamform-only'} takes files, and no pipe")
    from cr.jobs.local import usable_cores
    from cr.pipeline.enhance import enhance
    from cr.pipeline.piped import enhance_piped
    from cr.pipeline.separate import separate as separate_talkers
    from cr.systems.loading import load_system

    processes = nj or min(usable_cores(), MOST_ON_GPU if device == "cuda" else usable_cores())
    system = load_system(model_dir, config, device, **({} if polish is None else {"polish": polish}))
    if beamform_only and system.speech_mask is None:
        raise click.UsageError(f"{model_dir}: this model cannot guide a beamformer; leave it out to use the base")
    talker = system.find_talker(talker)
    if separate:
        separate_talkers(system, source, out, processes, channel, mean)
    elif PIPE in (source, out):
        enhance_piped(system, None if source == PIPE else source, None if out == PIPE else out, channel, mean, talker)
    else:
        enhance(system, source, out, processes, channel, mean, not beamform_only, talker)
