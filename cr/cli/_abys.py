"""Arguments that `cr abys` and `cr abys-tune` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cr.cli._options import FILE, jobs, segments, together

if TYPE_CHECKING:
    from cr.pipeline.abys import Task

SETTINGS = {"ignore_unknown_options": True}
mfcc_config = click.option("--mfcc-config", type=FILE, help="For a Kaldi model: its conf/mfcc.conf.")
task_options = together(
    click.option("--masks", metavar="RSPECIFIER", help="Gains from 0 to 1, frames by bins or by mel bands."),
    click.option(
        "--mask-config",
        type=FILE,
        help="Feature options that give the masks' framing, if it is neither the features' nor 32 ms every 16 ms.",
    ),
    click.option("--config", "configs", type=FILE, multiple=True, help="A file of settings. Later ones win."),
    click.option("--start", metavar="RSPECIFIER", help="MFCCs to start from.  [default: direct masking]"),
    mfcc_config,
    click.option("--lattices", metavar="RSPECIFIER", help="For a Kaldi model: its lattices for these utterances."),
    click.option(
        "--network",
        metavar="MODULE:FUNCTION",
        help="Python code that returns a PyTorch model to use in place of the GMM.",
    ),
    segments,
    jobs,
)


def split_arguments(arguments: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
    """The settings written as --name=value, and the three other arguments."""
    from cr.io.options import split_option

    others = [text for text in arguments if not text.startswith("--")]
    if len(others) != 3:
        raise click.UsageError("expected three arguments, and settings written as --name=value; see --help")
    return dict(split_option(text, "options") for text in arguments if text.startswith("--")), others


@contextmanager
def open_task(model: str, audio: str, given: dict[str, Any]) -> Iterator["Task"]:
    from cr.pipeline.abys import ArrayTable, Task, load_prior, with_network
    from cr.pipeline.features import open_audio_source, read_framing

    prior, lattices = load_prior(Path(model), given["mfcc_config"], given["lattices"])
    if given["network"]:
        prior = with_network(prior, given["network"])
    with open_audio_source(audio, given["segments"], given["job"], given["nj"]) as data:
        masks, start = (ArrayTable(given[name], {*data.ids}) if given[name] else None for name in ("masks", "start"))
        yield Task(prior, data, masks, read_framing(given["mask_config"]), lattices, start)
