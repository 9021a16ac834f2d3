from pathlib import Path

import click

from cr.cli import _options as options

EXISTING = click.Path(exists=True, path_type=Path)


@click.group()
def command() -> None:
    """Write a recipe, and serve its steps."""


@command.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--corpus", type=EXISTING, help="Clean speech, in any form that `cr prepare folder` reads.")
@click.option("--speaker", metavar="NAME", help="Take only this talker of the corpus.")
@click.option("--text", type=EXISTING, help="Transcripts: an id and its words on each line, or a folder of ID.txt.")
@click.option("--test", multiple=True, metavar="NAME=DIR", help="Real recordings to restore and score; may repeat.")
@click.option("--degraded", type=EXISTING, help="Real damaged recordings of the whole corpus, to train on.")
@options.sources
def new(folder: Path, test: tuple[str, ...], **defaults: Path | str | None) -> None:
    """Write a recipe for your own corpus into DIR. The options become the defaults of its run.sh."""
    import shlex

    from cr.recipe.create import create_recipe

    create_recipe(folder, defaults, test)
    click.echo(f"Now: cd {shlex.quote(str(folder))} && ./run.sh{'' if defaults['corpus'] else ' --corpus DIR'}")


@command.command()
@options.config
@click.option("--features", is_flag=True, help="Only the options that compute-fbank-feats takes.")
@click.option("--restoring", is_flag=True, help="Only those of twin that may change after training.")
def settings(config: Path | None, features: bool, restoring: bool) -> None:
    """Print every setting, as an option file."""
    from dataclasses import fields

    from cr.dsp.features import FbankOptions
    from cr.io.options import Stage, flag, format_options, format_value, stage_of
    from cr.systems.settings import Settings
    from cr.systems.twin.system import TwinSystem

    given = Settings.read(config)
    if restoring:
        values = given.values(TwinSystem)
        for name in (field.name for field in fields(TwinSystem.Options) if stage_of(field) >= Stage.AFFINITIES):
            click.echo(f"{flag(name)}={format_value(values[name])}")
        return
    shared = given.of()
    fbank = FbankOptions(**{field.name: getattr(shared, field.name) for field in fields(FbankOptions)})
    click.echo(format_options(fbank) if features else given.text(), nl=False)


@command.command()
@click.argument("step")
@click.argument("product", type=options.PATH)
@click.argument("inputs", type=options.PATH, nargs=-1)
@options.config
@click.option("--note", default="", help="Whatever else the product depends on, such as the step's arguments.")
@click.option("--command", "line", help="An outside command that makes it. The files that it names count too.")
@click.option("--reuse", is_flag=True, help="If PRODUCT is up to date, print that, and leave it as it is.")
def begin(
    step: str, product: Path, inputs: tuple[Path, ...], config: Path | None, note: str, line: str | None, reuse: bool
) -> None:
    """Check that a step's INPUTS are whole and up to date, and mark its PRODUCT as unfinished.

    STEP is the name of one of our steps, or the number of the stage that your own belongs to. A step that trains a
    model adds the system's name, as in train:mask.
    """
    from cr.recipe.commands import Command
    from cr.recipe.stamps import Stamps
    from cr.systems.registry import find_system
    from cr.systems.settings import Settings

    step, _, name = step.partition(":")
    system = find_system(name) if name else None
    note += Command(line).fingerprint() if line else ""
    if not Stamps(Settings.read(config)).begin(step, product, inputs, system, note, reuse):
        click.echo(f"{product} is up to date")


@command.command()
@click.argument("data_root", metavar="DATA", type=options.PATH)
@click.argument("exp_dir", metavar="EXP", type=options.PATH)
@click.option("--test", multiple=True, metavar="NAME=DIR", help="As for run.sh, like the next five.")
@click.option("--test-clean", multiple=True, metavar="NAME=DIR")
@click.option("--test-text", multiple=True, metavar="NAME=FILE")
@click.option("--also", multiple=True, metavar="SYSTEM[/CONDITION]=...")
@click.option("--conditions", default="")
@click.option("--sets", default="test")
@click.option("--fresh", is_flag=True, help="The corpus has just been prepared: forget the earlier options.")
@click.option("--defined", type=options.FILE, help="The recipe's own conditions, whose names are taken.")
@click.option("--own", default="", help="Further names of conditions that are taken.")
@click.option("--systems", default="", help="Further names of systems that are taken.")
def tests(
    data_root: Path,
    exp_dir: Path,
    conditions: str,
    sets: str,
    fresh: bool,
    defined: Path | None,
    own: str,
    systems: str,
    **given: tuple[str, ...],
) -> None:
    """Prepare a run's real test sets, and print the shell variables that say what it is to restore and score."""
    import shlex

    from cr.io.text import read_ids
    from cr.pipeline.additions import plan_additions

    taken = [*(read_ids(defined) if defined else []), *own.split()]
    plan = plan_additions(data_root, exp_dir, given, conditions.split(), sets.split(), fresh, taken, systems.split())
    click.echo(f"conditions={shlex.quote(' '.join(plan.conditions))} real={shlex.quote(' '.join(plan.real))}")
    click.echo(f"outside=({shlex.join(f'{run.system}/{run.data}' for run in plan.runs)})")
    click.echo(f"outside_runs=({shlex.join(f'--{run.kind}={run.value}' for run in plan.runs)})")


@command.command()
@click.argument("data", type=options.PATH)
@click.argument("out", type=options.PATH)
@click.option("--command", "line", help="A shell command, as `./run.sh --also` takes it.")
@click.option("--folder", type=options.FOLDER, help="Audio that is finished.")
def outside(data: Path, out: Path, line: str | None, folder: Path | None) -> None:
    """Make OUT a data directory of DATA as an outside system restores it."""
    from cr.io.datadir import DataDir
    from cr.pipeline.outside import run_command, take_folder
    from cr.recipe.commands import Command

    if line and not folder:
        run_command(DataDir.load(data), Command(line), out)
    elif folder and not line:
        take_folder(DataDir.load(data), folder, out)
    else:
        raise click.UsageError("expected one of --command and --folder")


@command.command()
@click.argument("system")
def takes(system: str) -> None:
    """Print what SYSTEM trains on besides the clean speech, such as `mixed` for stored damaged copies."""
    from cr.systems.registry import find_system

    click.echo(" ".join(find_system(system).takes))


@command.command()
def shipped() -> None:
    """Print the folder of the shipped base."""
    from cr.systems.twin.sides import BASE

    click.echo(BASE)


@command.command()
@click.argument("model_dir", type=options.PATH)
@click.argument("base_dir", type=options.PATH)
def base(model_dir: Path, base_dir: Path) -> None:
    """Copy the networks of a model to BASE_DIR, without its dictionary."""
    from cr.recipe.base import write_base

    write_base(model_dir, base_dir)


@command.command()
@click.argument("folders", type=options.FOLDER, nargs=-1, required=True)
@click.option("--nj", type=click.IntRange(1), required=True, help="The number of jobs.")
def merge(folders: tuple[Path, ...], nj: int) -> None:
    """Move the archives, tables and audio of FOLDER/jobs/{1..NJ} into each FOLDER."""
    from cr.recipe.merge import merge_jobs

    for folder in folders:
        merge_jobs(folder, nj)


@command.command()
@click.argument("data", type=options.PATH)
@click.argument("folder", type=options.PATH)
@options.config
@options.jobs
def feats(data: Path, folder: Path, config: Path | None, job: int, nj: int) -> None:
    """Write the features that the networks take, for a job's share of DATA, to FOLDER/feats.JOB.{ark,scp}."""
    from cr.io.archive import ArchiveWriter
    from cr.io.atomic import claim_dir
    from cr.io.datadir import DataDir
    from cr.pipeline.features import compute_features
    from cr.systems.settings import Settings

    share, loaded = DataDir.load(data).split(job, nj), Settings.read(config).of()
    with ArchiveWriter.to_files(claim_dir(folder) / f"feats.{job}.ark", folder / f"feats.{job}.scp") as writer:
        compute_features(share, loaded, writer)
