"""The report's pictures, as the bytes of PNG files unless a docstring says otherwise."""

import io

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cr.dsp.framing import Framing
from cr.dsp.stft import power, stft

RANGE_DB = 70
OVERVIEW_ROWS = 160
MARGIN_UNITS = 6
PATH_COLOUR = "#e8340c"
PATH_SIZE, PATH_DPI = (4.2, 3.2), 130  # inches


def png(figure: Figure, dpi: int = 100) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=dpi)
    return stream.getvalue()


def _draw_spectrogram(axes: Axes, samples: np.ndarray, rate: int) -> None:
    """The 70 dB below the signal's own peak."""
    framing = Framing(rate, rate // 40, rate // 160)
    samples = np.pad(samples, (0, max(0, framing.window - len(samples))))
    levels = 10 * np.log10(power(stft(samples, framing)) + 1e-12)
    top = max(levels.max(), RANGE_DB - 120)
    extent = (0, len(samples) / rate, 0, rate / 2000)
    axes.imshow(levels.T, "magma", origin="lower", aspect="auto", extent=extent, vmin=top - RANGE_DB, vmax=top)


def spectrogram(samples: np.ndarray, rate: int) -> bytes:
    """A JPEG, since a page holds many and a PNG of noise is several times as large."""
    figure, stream = Figure((3.8, 2.2)), io.BytesIO()
    _draw_spectrogram(figure.add_axes((0.14, 0.2, 0.82, 0.76), xlabel="time (s)", ylabel="kHz"), samples, rate)
    figure.savefig(stream, format="jpeg", dpi=100, pil_kwargs={"quality": 80})
    return stream.getvalue()


def spectrogram_grid(rows: list[list[tuple[str, np.ndarray]]], rate: int) -> bytes:
    """Of titled signals."""
    columns = max(map(len, rows))
    figure = Figure((2.3 * columns, 2.3 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), columns, sharex=True, sharey=True, squeeze=False)
    for row, signals in zip(grid, rows, strict=True):
        for axes, (title, samples) in zip(row, signals, strict=False):
            _draw_spectrogram(axes, samples, rate)
            axes.set(title=title, xlabel="time (s)", ylabel="kHz")
            axes.label_outer()
    return png(figure)


def pool_affinities(scores: np.ndarray, rows: np.ndarray, height: int) -> np.ndarray:
    """(height, frames) the best of the (frames, K) scores that fall in each row, or NaN. Row -1 is left out."""
    image = np.full((height + 1, len(scores)), np.nan, np.float32)
    np.fmax.at(image, (rows, np.arange(len(scores))[:, None]), scores)
    return image[:-1]


def neighbourhood(path: np.ndarray) -> np.ndarray:
    """The units on the path and near it. Stretches of the dictionary stay whole, in the order of their first use."""
    near = np.unique(path[path >= 0][:, None] + np.arange(-MARGIN_UNITS, MARGIN_UNITS + 1))
    near = near[near >= 0]
    stretches = np.split(near, np.flatnonzero(np.diff(near) > 1) + 1)
    return np.concatenate(sorted(stretches, key=lambda stretch: int(np.isin(path, stretch).argmax())))


def _draw_path(axes: Axes, path: np.ndarray, heights: np.ndarray) -> None:
    """A line for each run of consecutive units, and a dot where it starts."""
    frames, heights = np.arange(len(path), dtype=float), np.where(path >= 0, heights, np.nan)
    joins = np.flatnonzero(np.diff(path) != 1) + 1
    axes.plot(np.insert(frames, joins, np.nan), np.insert(heights, joins, np.nan), color=PATH_COLOUR, linewidth=1.2)
    starts = np.append(0, joins)
    axes.plot(frames[starts], heights[starts], "o", color=PATH_COLOUR, markersize=2.5)


def path_over_affinities(scores: np.ndarray, units: np.ndarray, path: np.ndarray) -> tuple[bytes, bytes]:
    """The (frames,) path over the (frames, K) scores of `units`, across the whole dictionary and close up.

    These are two pictures, each narrow enough to be read on a phone.
    """
    scores = np.where(np.isfinite(scores) & (units >= 0), scores, np.nan)
    scores -= np.fmax.reduce(scores, axis=1, keepdims=True)
    units = units.astype(np.int64).clip(0)
    size = int(max(units.max(), path.max())) + 1
    near = neighbourhood(path)
    row_of = np.full(size + MARGIN_UNITS, -1)
    row_of[near] = np.arange(len(near))
    height = min(OVERVIEW_ROWS, size)
    overview = pool_affinities(scores, units * height // size, height)
    close_up = pool_affinities(scores, row_of[units], max(len(near), 1))

    colours, lowest = colormaps["Blues"].with_extremes(bad="white"), min(np.nanpercentile(overview, 2), -1e-6)
    whole, close = Figure(PATH_SIZE), Figure(PATH_SIZE)
    left, right = whole.add_axes((0.2, 0.15, 0.78, 0.75)), close.add_axes((0.07, 0.15, 0.68, 0.75))
    for axes, image, top, heights in ((left, overview, size, path), (right, close_up, len(close_up), row_of[path])):
        extent = (-0.5, len(path) - 0.5, -0.5, top - 0.5)
        shown = axes.imshow(image, colours, origin="lower", aspect="auto", extent=extent, vmin=lowest, vmax=0)
        _draw_path(axes, path, heights)
    left.set(title="The whole dictionary", xlabel="input frame", ylabel="unit")
    right.set(title="Close up", xlabel="input frame", ylabel="nearby units, in order of use", yticks=[])
    close.colorbar(shown, close.add_axes((0.77, 0.15, 0.03, 0.75)), label="affinity less the frame's best")
    return png(whole, PATH_DPI), png(close, PATH_DPI)
