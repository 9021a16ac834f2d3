"""Spectra before and after repair."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from cr.dsp.features import MfccOptions, dct_matrix, lifter
from cr.evaluate.plots import png

RANGE_DB = 60


def before_and_after(panels: Mapping[str, np.ndarray], features: MfccOptions) -> bytes:
    """A PNG, two panels wide, of the mel spectra that some (frames, cepstra) MFCCs describe, on one scale."""
    levels = [10 / np.log(10) * (mfcc / lifter(features)) @ dct_matrix(features).T for mfcc in panels.values()]
    top, rows = max(level.max() for level in levels), (len(panels) + 1) // 2
    figure = Figure(figsize=(8, 0.3 + 1.5 * rows), layout="constrained")
    for axes, title, level in zip(
        figure.subplots(rows, 2, sharex=True, sharey=True).flat, panels, levels, strict=False
    ):
        extent = (0, len(level) * features.frame_shift / 1000, 0, features.num_mel_bins)
        image = axes.imshow(
            level.T - top, "magma", aspect="auto", origin="lower", extent=extent, vmin=-RANGE_DB, vmax=0
        )
        axes.set_title(title, fontsize=10)
    figure.colorbar(image, ax=figure.axes, label="dB", aspect=40)
    figure.supxlabel("seconds", fontsize=10)
    figure.supylabel("mel band", fontsize=10)
    return png(figure)
