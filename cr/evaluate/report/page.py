"""One HTML page that holds its own audio, pictures, style and script."""

import base64
import io
from collections.abc import Sequence

import jinja2
import numpy as np
import soundfile

from cr.evaluate.plots import spectrogram
from cr.evaluate.report import notes
from cr.evaluate.report.columns import all_columns, split_columns
from cr.evaluate.report.differences import difference_table, format_p
from cr.evaluate.report.listing import listing
from cr.evaluate.report.section import Clip, Section
from cr.evaluate.report.words import mark_words
from cr.evaluate.signal_metrics import set_level
from cr.evaluate.tables import describe, label

MOST_COLUMNS = 16  # of metrics: what fits in a window of 1280 px


def _data_url(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _audio_url(clip: Clip) -> str:
    """At the level at which it was scored, so that no system wins by being louder. FLAC loses nothing."""
    stream = io.BytesIO()
    samples = set_level(clip.samples) if len(clip.samples) else np.zeros(1)
    soundfile.write(stream, samples, clip.rate, "PCM_16", format="FLAC")
    return _data_url(stream.getvalue(), "audio/flac")


def _snrs(section: Section) -> list[str]:
    return sorted({snr for scores in section.systems.values() for snr in scores.by_snr}, key=float)


def page(sections: Sequence[Section], key: Sequence[tuple[str, str]], command: str | None) -> str:
    """`key` holds names and what they mean."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cr.evaluate.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "sort_keys": True, "ensure_ascii": False}
    environment.filters |= {
        "alignment_notes": notes.alignment_notes,
        "audio_url": _audio_url,
        "data_url": _data_url,
        "describe": describe,
        "difference_table": difference_table,
        "fixed": lambda value, column, sign="": f"{value:{sign}z.{column.decimals}f}",
        "format_p": format_p,
        "label": label,
        "listing": listing,
        "mark_words": mark_words,
        "parts": lambda columns: split_columns(columns, MOST_COLUMNS),
        "snrs": _snrs,
        "spectrogram": lambda clip: spectrogram(clip.samples, clip.rate),
    }
    return environment.get_template("page.html").render(
        sections=sections, columns=all_columns(sections), key=key, command=command, notes=notes
    )
