"""cr score"""

import shlex
from pathlib import Path
from typing import Any

import click

from cr.cli._options import PATH

COUNT = click.IntRange(min=1)


def _words(context: click.Context, parameter: click.Parameter, value: str) -> list[str]:
    try:
        return shlex.split(value) or ["default"]
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


@click.command()
@click.argument("data", type=PATH, required=False)
@click.argument("out_json", type=PATH, required=False)
@click.option("--set", "more", type=(PATH, PATH), multiple=True, metavar="DATA OUT_JSON", help="Another set to score.")
@click.option("--reference", type=PATH, help="The clean speech, for PESQ, ESTOI, speaker similarity and the like.")
@click.option("--grammar", type=PATH, help="A slot grammar, for word and keyword accuracy in place of error rates.")
@click.option(
    "--recogniser", default="openai/whisper-base", show_default=True, help="A Whisper model's name or folder."
)
@click.option("--language", help="The language spoken, such as de or German.  [default: that of the transcripts]")
@click.option(
    "--metrics",
    default="default",
    callback=_words,
    metavar="'NAME...'",
    help="Any of words keywords wer cer ovrl sig bak p808 estoi stoi pesq csig cbak covl speaker si_sdr lsd high_lsd, "
    "and your own as FILE.py:NAME or MODULE:NAME. The word `all` stands for all that the data allows. The word "
    "`default` leaves out stoi, csig, cbak, covl and si_sdr, and with a grammar wer and cer.",
)
@click.option(
    "--cache", type=PATH, help="A folder that keeps results for later runs.  [default: .score_cache, beside OUT_JSON]"
)
@click.option("--max-utterances", type=COUNT, help="Score only a fixed sample of each set.")
@click.option("--partial", is_flag=True, help="Accept a set that holds only part of the reference.")
@click.option("--allow-unpaired", is_flag=True, help="Warn, and go on, where the reference or text is lacking.")
@click.option("--job", type=COUNT, default=1, help="Score only this job's share of the sets.")
@click.option("--nj", type=COUNT, default=1, help="The number of jobs that share the sets.")
def command(
    data: Path | None, out_json: Path | None, more: tuple[tuple[Path, Path], ...], job: int, nj: int, **options: Any
) -> None:
    """Score quality and intelligibility.

    DATA is a data directory or a folder of audio. Its tables text, utt2snr and utt2clean are used if they exist.
    """
    sets = [(data, out_json), *more] if data and out_json else list(more)
    if not sets or (data and not out_json):
        raise click.UsageError("expected DATA and OUT_JSON, or --set DATA OUT_JSON")
    if job > nj:
        raise click.UsageError(f"--job {job} is more than --nj {nj}")
    outputs = [output.resolve() for _, output in sets]
    for output in outputs:
        if output.suffix != ".json" or outputs.count(output) > 1:
            raise click.UsageError(f"{output}: each set needs an output of its own, named *.json")
    if share := sets[job - 1 :: nj]:
        from cr.pipeline.score import score_sets
        from cr.pipeline.score_plan import ScoreOptions

        score_sets(share, ScoreOptions(**options))
