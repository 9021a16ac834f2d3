#!/usr/bin/env python3
"""Write OUT, in which the PAIR of talkers of CLEAN, such as p232+p257, speak at once and equally loudly.

Their first sentences are mixed, their second, and so on. Both begin together, and the shorter is padded with silence.
OUT/clean holds the part of one TALKER.
"""

import sys
from pathlib import Path

import click
import numpy as np

from cr.corpora.labelled import load_corpus
from cr.dsp.level import rms
from cr.dsp.resample import fit_length, resample
from cr.errors import CrError
from cr.io.audio import write_audio
from cr.io.datadir import audio_name, replacing_data, write_data_dir
from cr.io.ownership import DAMAGED

LEVEL = 0.03  # each talker's RMS


@click.command(help=__doc__)
@click.argument("clean", type=click.Path(path_type=Path))
@click.argument("pair")
@click.argument("talker")
@click.argument("out", type=click.Path(path_type=Path))
def main(clean: Path, pair: str, talker: str, out: Path) -> None:
    own, other = (load_corpus(clean, name) for name in sorted(pair.split("+"), key=talker.__ne__))
    keys = list(zip(own.ids, other.ids, strict=False))
    with replacing_data(out, DAMAGED, [*own.files(), *other.files()]) as new:
        for key, partner in keys:
            read = own.audio(key), other.audio(partner)
            rate = min(rate for _, rate in read)
            parts = [resample(*audio, rate) for audio in read]
            parts = [fit_length(part * (LEVEL / rms(part)), max(map(len, parts))) for part in parts]
            write_audio(new.staging / audio_name(key), np.sum(parts, 0), rate)
            write_audio(new.staging / "clean" / audio_name(key), parts[0], rate)
        for folder in (new.staging, new.staging / "clean"):
            write_data_dir(folder, {key: folder / audio_name(key) for key, _ in keys}, own.utt2spk, own.text)
        (new.staging / "real.conf").write_text(f"--folder={clean}\n")
        (new.staging / "description").write_text(f"{talker} in the mixtures of {pair}, at 0 dB.\n")


if __name__ == "__main__":
    try:
        main()
    except CrError as error:
        sys.exit(f"Error: {error}")
