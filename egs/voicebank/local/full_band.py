#!/usr/bin/env python3
"""The data and the scores of local/run_full_band.sh. The metrics of `cr score` hear nothing above 8 kHz."""

import sys
from pathlib import Path

import click
import numpy as np
import scipy.stats

from cr.corpora.labelled import load_corpus
from cr.dsp.framing import Framing
from cr.dsp.resample import fit_length, resample
from cr.dsp.stft import power, stft
from cr.errors import CrError
from cr.io.audio import write_audio
from cr.io.datadir import DataDir, audio_name, replacing_data, write_data_dir
from cr.io.ownership import DAMAGED

PATH = click.Path(path_type=Path)
FRAMING = Framing(48000, 2048, 512)
PASSBAND = 0.9  # the share of the given band that resampling leaves whole
SYSTEMS = ("nmf", "twin")
NOTES = """- Every score comes from a formula, not from listeners. A figure is a mean ± half its 95% interval.
- LSD is the log-spectral distance at 48 kHz, and lower is better. It is the root mean square over bins of the
  difference in log10(power + 1e-8), in unscaled Hann frames of 2048 samples every 512, averaged over the frames.
- The SNR compares the output with the input, below 90% of the input's highest frequency, which resampling leaves whole.
"""


def spectral_distance(reference: np.ndarray, signal: np.ndarray) -> float:
    """Both are at 48 kHz."""
    one, other = (np.log10(power(stft(x, FRAMING)) + 1e-8) for x in (reference, fit_length(signal, len(reference))))
    return float(np.sqrt(np.mean((one - other) ** 2, 1)).mean())


def given_snr(given: np.ndarray, signal: np.ndarray) -> float:
    """In dB, up to 100. Both are at the input's rate."""
    bins = int(PASSBAND * len(given) / 2)
    wanted, error = (power(np.fft.rfft(x)[:bins]).sum() for x in (given, given - fit_length(signal, len(given))))
    return float(10 * np.log10(wanted / max(error, 1e-10 * wanted)))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("corpus", type=PATH)
@click.argument("out", type=PATH)
def copy(corpus: Path, out: Path) -> None:
    """Make OUT a data directory of CORPUS."""
    load_corpus(corpus).save(out)


@main.command()
@click.argument("clean", type=PATH)
@click.argument("band")
@click.argument("out", type=PATH)
def narrow(clean: Path, band: str, out: Path) -> None:
    """Write CLEAN to OUT at the rate BAND, such as 16k."""
    data, rate = load_corpus(clean), 1000 * int(band.removesuffix("k"))
    with replacing_data(out, DAMAGED, data.files()) as new:
        wavs = {key: new.staging / audio_name(key) for key in data.ids}
        for key, path in wavs.items():
            samples, own = data.audio(key)
            if own < FRAMING.rate:
                raise CrError(f"{clean}: {key} is at {own} Hz, and the full band needs {FRAMING.rate}")
            write_audio(path, resample(samples, own, rate), rate)
        write_data_dir(new.staging, wavs, data.utt2spk, data.text)


def _row(name: str, clean: DataDir, given: DataDir, output: DataDir) -> str:
    scores = []
    for key in given.ids:
        samples, rate = given.audio(key)
        distance = spectral_distance(*(data.audio(key, FRAMING.rate)[0] for data in (clean, output)))
        scores.append([distance, given_snr(samples, output.audio(key, rate)[0])])
    (distance, snr), least = np.mean(scores, 0), np.min(scores, 0)[1]
    margins = scipy.stats.t.ppf(0.975, len(scores) - 1) * scipy.stats.sem(scores)
    return (
        f"| {name} | {len(scores)} | {distance:.3f} ± {margins[0]:.3f} | {snr:.1f} ± {margins[1]:.1f} | {least:.1f} |"
    )


@main.command()
@click.option("--command", required=True, help="What the report says that it was made by.")
@click.argument("clean", type=PATH)
@click.argument("data", type=PATH)
@click.argument("exp", type=PATH)
@click.argument("bands", nargs=-1)
def report(command: str, clean: Path, data: Path, exp: Path, bands: tuple[str, ...]) -> None:
    """Write EXP/RESULTS.md."""
    reference, lines = (
        load_corpus(clean),
        ["# Results on the full band", "", "Made by:", "", f"    {command}", "", NOTES],
    )
    for band in bands:
        given = DataDir.load(data / f"test_{band}")
        outputs = {"input": given} | {name: DataDir.load(exp / name / f"decode_test_{band}") for name in SYSTEMS}
        lines += [f"## From {band.removesuffix('k')} kHz", ""]
        lines += ["| System | Utterances | LSD | SNR of the given band, dB | Its least |", "| --- |" + " ---: |" * 4]
        lines += [*(_row(name, reference, given, output) for name, output in outputs.items()), ""]
    (exp / "RESULTS.md").write_text("\n".join(lines))
    click.echo(f"wrote {exp / 'RESULTS.md'}")


if __name__ == "__main__":
    try:
        main()
    except CrError as error:
        sys.exit(f"Error: {error}")
