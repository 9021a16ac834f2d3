"""Arguments that `cr abys` and `cr abys-tune` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cr.cli._options import FILE, jobs, segments, together

if TYPE_CHECKING:
    from cr.abys.prior import Prior
    from cr.pipeline.abys import Task

SETTINGS = {"ignore_unknown_options": True}
mfcc_config = click.option("--mfcc-config", type=FILE, help="For a Kaldi model: its conf/mfcc.conf.")
network = click.option(
    "--network",
    metavar="NETWORK",
    help="In place of the GMM: a file from `cr abys-train`, or a MODULE:FUNCTION that returns a PyTorch model.",
)
task_options = together(
    click.option("--masks", metavar="RSPECIFIER", help="Gains from 0 to 1, frames by bins or by mel bands."),
    click.option("--doubts", metavar="RSPECIFIER", help="The masks' expected errors, as `cr compute-masks` writes."),
    click.option(
        "--mask-config",
        type=FILE,
        help="Feature options that give the masks' framing, if it is neither the features' nor 32 ms every 16 ms.",
    ),
    click.option("--config", "configs", type=FILE, multiple=True, help="A file of settings. Later ones win."),
    click.option("--start", metavar="RSPECIFIER", help="MFCCs to start from.  [default: direct masking]"),
    mfcc_config,
    click.option("--lattices", metavar="RSPECIFIER", help="For a Kaldi model: its lattices for these utterances."),
    network,
    click.option("--guide", metavar="NETWORK", help="A network that chooses the paths towards which the GMM repairs."),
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


def with_networks(prior: Prior, **names: str | None) -> Prior:
    """Put the named networks in these fields of the prior. PyTorch is imported only if there are any."""
    if not any(names.values()):
        return prior
    from cr.pipeline.abys_network import open_network

    networks: dict[str, Any] = {field: open_network(prior, name) for field, name in names.items() if name}
    return replace(prior, **networks)


@contextmanager
def open_task(model: str, audio: str, given: dict[str, Any]) -> Iterator[Task]:
    from cr.pipeline.abys import ArrayTable, Task, load_prior
    from cr.pipeline.features import open_audio_source, read_framing

    if given["doubts"] and not given["masks"]:
        raise click.UsageError("--doubts needs the --masks that they are about")
    prior, lattices = load_prior(Path(model), given["mfcc_config"], given["lattices"])
    prior = with_networks(prior, model=given["network"], guide=given["guide"])
    with open_audio_source(audio, given["segments"], given["job"], given["nj"]) as data:
        masks, start, doubts = (
            ArrayTable(given[name], {*data.ids}) if given[name] else None for name in ("masks", "start", "doubts")
        )
        yield Task(prior, data, masks, read_framing(given["mask_config"]), lattices, start, doubts)
