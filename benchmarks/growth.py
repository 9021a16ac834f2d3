#!/usr/bin/env python3
"""How the CPU time of each stage and tool grows with the corpus. It prints the table in docs/jobs.md.

The utterances are buzzes of a third of a second, and the damage and the metric are cheap, so that whatever grows
faster than the work itself stands out. Everything runs in this process, so start-up is left out.
"""

import contextlib
import io
import logging
import os
import shlex
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np

from cr.cli import main as program
from cr.io.atomic import claim_dir
from cr.io.audio import write_audio
from cr.io.datadir import write_data_dir
from cr.listen.design import MUSHRA, Design
from cr.listen.server import create_app

RATE, SAMPLES = 16000, 5333
USUAL = {"train": 500, "test": 120}  # utterances, as in the GRID recipe
TABLE, SENTENCES, LISTENERS = 5000, 12, 10  # lines of a data directory; the size of a listening test
SHARE = 60  # utterances of one job
WORDS = "red", "green", "blue"
SETTINGS = "--steps=1 --refiner-steps=1 --batch-size=2 --crop=20 --speeds=1 --copies=1 --mixture=mixture"

Task = tuple[str, Callable[[], object]]


def cr(*lines: str) -> None:
    for line in lines:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            program(shlex.split(line), standalone_mode=False)


def write_corpus(scale: float) -> None:
    rng, times, text = np.random.default_rng(0), np.arange(SAMPLES) / RATE, {}
    for name, usual in {**USUAL, "devel": 10}.items():
        for number in range(int(usual * scale)):
            hertz = rng.uniform(100, 140) * np.arange(1, 30)[:, None]
            strengths = np.exp(-(((hertz - 500 - 600 * (number % len(WORDS))) / 400) ** 2))
            samples = 0.03 * (strengths * np.sin(2 * np.pi * hertz * times)).sum(0) * np.hanning(SAMPLES) ** 2
            write_audio(f"corpus/{name}/{name}{number:06}.wav", samples + rng.normal(0, 1e-4, SAMPLES), RATE)
            text[f"{name}{number:06}"] = WORDS[number % len(WORDS)]
    Path("corpus/text").write_text("".join(f"{key} {word}\n" for key, word in text.items()))
    claim_dir("mixed")
    Path("conditions").write_text("noisy hum\n")
    Path("mixture").write_text("noisy 1 hum\n")
    Path("conf").write_text(SETTINGS.replace(" ", "\n"))


def stages(scale: float) -> Iterator[Task]:
    """Every test set is restored by the model of the usual size, or the dictionary would grow too."""
    write_corpus(scale)
    train_jobs, test_jobs = (max(1, int(usual * scale) // SHARE) for usual in USUAL.values())
    model, noisy, out = "../model", "data/test_noisy", "exp/twin/decode_test_noisy"
    archives = "ark:affinity.ark ark:units.ark"
    viterbi = f"viterbi --predictions ark:predictions.ark {model} {archives}"
    resynthesise = f"resynthesise {model} {noisy} ark:predictions.ark ark:path.ark"
    score = f"score --reference data/test --metrics lsd --cache cache --set {out} {out}/scores.json"
    score += f" --set {noisy} exp/input/decode_test_noisy/scores.json"
    copies = f"degrade-train --config conf --seconds {USUAL['train'] * scale * SAMPLES / RATE} data/train"
    for name, *lines in [
        ("0: prepare the corpus", "prepare folder corpus data"),
        ("1: damage the test set", f"degrade conditions noisy data/test {noisy}"),
        ("2: features", "recipe feats data/train data/train/feats"),
        ("2: align (the test set)", "align data/test exp/ali"),
        ("3: stored copies, and their merging", f"{copies} mixed/jobs/1", "recipe merge --nj 1 mixed"),
        (f"3: stored copies, one job of {SHARE} utterances", f"{copies} share --nj {train_jobs}"),
        ("3: the network, one step", "train-twin --config conf data/train exp/twin"),
        ("4: the dictionary", "build-dictionary data/train exp/twin"),
        ("4: the refiner, one step", "train-refiner data/train exp/twin"),
        ("5: affinities", f"compute-affinities {model} {noisy} {archives} ark:predictions.ark"),
        ("6: Viterbi", f"{viterbi} ark:path.ark"),
        (f"6: one job of {SHARE} utterances", f"{viterbi} ark:share.ark --nj {test_jobs}"),
        ("7: resynthesis", f"{resynthesise} {out}"),
        (f"7: one job of {SHARE} utterances", f"{resynthesise} restored_share --nj {test_jobs}"),
        ("5 to 7 as `cr enhance`", f"enhance --nj 1 {model} {noisy} enhanced"),
        ("8: score two sets", score),
        ("8: the same from the cache", score),
        ("8: report", "report exp --data data --examples 1"),
        ("a step's stamp", "recipe begin 1 stamped/wav.scp data/train corpus"),
    ]:
        yield name, partial(cr, *lines)
        if "refiner" in name and scale <= 1:
            Path(model).unlink(missing_ok=True)
            Path(model).symlink_to(Path("exp/twin").absolute())


def data_tools(scale: float) -> Iterator[Task]:
    keys, wav = [f"s{n // 10:06}-{n:07}" for n in range(int(TABLE * scale))], next(Path("corpus/test").iterdir())
    Path("tables").mkdir()
    write_data_dir("tables", dict.fromkeys(keys, wav), {key: key[:7] for key in keys}, dict.fromkeys(keys, "red"))
    parts = len(keys) // 250
    for line in [
        "validate --no-feats tables",
        "fix tables",
        f"subset --speakers tables {len(keys) // 2} half",
        f"split tables {parts}",
        "combine joined " + " ".join(f"tables/split{parts}/{part + 1}" for part in range(parts)),
    ]:
        yield f"`cr data {line.split()[0]}`", partial(cr, f"data {line}")


def take_test(folder: Path, listeners: int) -> None:
    """Each scripted listener opens every page, fetches one sound of it, and answers."""
    app, design = create_app(folder), Design.load(folder)
    for number in range(1, listeners + 1):
        client = app.test_client()
        client.get("/")
        address = client.post("/", data={"name": str(number)}).location
        for index, page in enumerate(design.pages(number)):
            answer = {"answer": 95 if page.task == MUSHRA else "red", "plays": 1, "changed": 1}
            replies = client.get(address), client.get(f"{address}{index}/0.wav")
            sent = client.post(f"{address}{index}", json=[answer] * len(page.versions))
            assert all(reply.status_code == 200 for reply in (*replies, sent))


def listening(scale: float) -> Iterator[Task]:
    new = "listen new {} data/test input=data/test_noisy twin=enhanced --sentences {}"
    yield "`cr listen new`", partial(cr, new.format("long", max(2, int(SENTENCES * scale))))
    yield "the listening server, as sentences grow", partial(take_test, Path("long"), 1)
    cr(new.format("crowded", 2))
    yield "the listening server, as listeners grow", partial(take_test, Path("crowded"), int(LISTENERS * scale))
    yield "`cr listen report`, as listeners grow", partial(cr, "listen report crowded")


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process and of those that it starts."""
    before = time.process_time() + sum(os.times()[2:4])
    work()
    return time.process_time() + sum(os.times()[2:4]) - before


def measure(scale: float, folder: Path) -> dict[str, float]:
    folder.mkdir()
    with contextlib.chdir(folder):
        return {name: cpu_seconds(work) for part in (stages, data_tools, listening) for name, work in part(scale)}


@click.command(help=__doc__)
@click.option("--times", type=click.IntRange(2), default=10, show_default=True, help="The larger size.")
def main(times: int) -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        _, usual, large = (measure(scale, Path(scratch, str(scale))) for scale in (0.2, 1, times))  # the first imports
    print(f"| CPU seconds | usual size | {times} times | growth |\n| --- | ---: | ---: | ---: |")
    for name, seconds in usual.items():
        print(f"| {name} | {seconds:.2f} | {large[name]:.2f} | {large[name] / seconds:.1f} |")


if __name__ == "__main__":
    main()
