#!/usr/bin/env python3
"""Judge the words and pitch that `cr enhance` wrote into RESTORED, given its input DAMAGED, and CLEAN with `text`.

The true pitch is Praat's on the clean speech, and the rival is Praat's on the damaged. Needs the `bench` extra.
"""

from pathlib import Path

import click
import jiwer
import numpy as np
import parselmouth

from cr.dsp.framing import Framing
from cr.io.archive import open_archive
from cr.io.datadir import DataDir
from cr.io.text import read_table


def praat(data: DataDir, utterance: str, frames: int) -> np.ndarray:
    """Hz at the default frames, 0 where unvoiced."""
    samples, rate = data.audio(utterance)
    pitch = parselmouth.Sound(samples.astype(float), rate).to_pitch(0.004, 60, 500)
    nearest = np.searchsorted(pitch.xs(), Framing().centres(frames) / Framing().rate - 0.002)
    return pitch.selected_array["frequency"].take(nearest, mode="clip")


def frame_error(track: np.ndarray, truth: np.ndarray) -> float:
    """The percentage of frames with the wrong voicing, or a pitch more than 20% off."""
    return 100 * float(np.mean(np.abs(track - truth) > 0.2 * truth))


@click.command(help=__doc__)
@click.argument("folders", nargs=3, metavar="CLEAN DAMAGED RESTORED", type=click.Path(exists=True, path_type=Path))
def main(folders: tuple[Path, Path, Path]) -> None:
    clean, damaged, restored = map(DataDir.load, folders)
    heard, tracks = read_table(restored.path / "hyp.txt"), open_archive(restored.path / "pitch.scp")
    words = 100 * (1 - jiwer.wer([(clean.text or {})[key] for key in heard], list(heard.values())))
    truth, rival = (np.concatenate([praat(d, key, len(tracks[key])) for key in tracks]) for d in (clean, damaged))
    ours = frame_error(np.concatenate(list(tracks.values())), truth)
    click.echo(f"words right {words:.1f}%; pitch frame error {ours:.1f}%, Praat's {frame_error(rival, truth):.1f}%")


if __name__ == "__main__":
    main()
