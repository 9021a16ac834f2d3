from pathlib import Path

import click

from cr.cli._options import PATH


@click.command()
@click.option("--noises", type=PATH, help="Recordings of noise.  [default: generated noise]")
@click.option("--part", type=click.Choice(["train", "devel", "test"]), default="test", help="Which noises to draw on.")
@click.option("--snr", "snrs", type=click.IntRange(-30, 60), multiple=True, help="An SNR in dB. May be repeated.")
@click.option("--once", is_flag=True, help="Mix each utterance once, taking the SNRs in turn.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.argument("clean", type=PATH)
@click.argument("out", type=PATH)
def command(
    noises: Path | None, part: str, snrs: tuple[int, ...], once: bool, seed: int, clean: Path, out: Path
) -> None:
    """Mix each utterance with noise, by default at -6, -3, 0, 3, 6 and 9 dB, with no room."""
    from cr.io.datadir import DataDir
    from cr.pipeline.mixtures import mix_noise

    mix_noise(DataDir.load(clean), out, noises, part, seed, snrs, once)
