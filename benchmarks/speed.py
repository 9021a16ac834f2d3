#!/usr/bin/env python3
"""Time restoration beside DeepFilterNet3 and RNNoise, and every program, system and recipe stage at two sizes.

Prints Markdown. Needs the `bench` extra, Linux, and an otherwise idle machine.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

import cr
from cr.degrade.rooms import reverberate, simulated_places
from cr.dsp.resample import change_speed, resample
from cr.io.audio import AudioWriter, write_audio
from cr.io.datadir import DataDir, wav_path
from cr.io.text import write_table

RATE = 16000
CORES = sorted(os.sched_getaffinity(0))
REPEATS = 3
FEW = 4  # sentences for the slow systems
BRIEF = 100  # steps


def row(*cells: object) -> None:
    click.echo("| " + " | ".join(map(str, cells)) + " |")


def heading(*cells: str) -> None:
    click.echo()
    row(*cells)
    row(*["---"] * len(cells))


def run(*arguments: object, cores: int = 1, program: str = "cr", cwd: Path | None = None) -> tuple[float, float]:
    """Wall seconds, and the peak resident GB of the largest process. GNU time measures it: a fork of ours is large."""
    with tempfile.NamedTemporaryFile("r") as report:
        command = ["time", "-f", "%M", "-o", report.name, "taskset", "-c", ",".join(map(str, CORES[:cores])), program]
        began = time.perf_counter()
        subprocess.run([*command, *map(str, arguments)], check=True, capture_output=True, cwd=cwd)
        return time.perf_counter() - began, int(report.read()) / 1e6


def real_time_factor(restore: Callable[[np.ndarray], object], signals: Sequence[np.ndarray], rate: int = RATE) -> float:
    """Seconds of one core per second of audio, model loaded. Rivals get their audio already at their own rate."""
    prepared = [resample(signal, RATE, rate) for signal in signals]
    os.sched_setaffinity(0, CORES[:1])
    with threadpool_limits(1):
        restore(prepared[0])
        began = time.perf_counter()
        for signal in prepared:
            restore(signal)
        seconds = time.perf_counter() - began
    os.sched_setaffinity(0, CORES)
    return seconds * RATE / sum(map(len, signals))


def ours(model: Path | None, signals: Sequence[np.ndarray], rate: int = RATE, **options: object) -> float:
    """No model means the base alone. The output has the rate that `cr enhance` gives it."""
    system = cr.load(model, **options)
    for mapped in model.glob("dictionary/*") if model else ():  # or the disk is timed too
        mapped.read_bytes()
    return real_time_factor(lambda signal: system.enhance(signal, rate, system.output_rate(rate)), signals, rate)


def deepfilternet(signals: Sequence[np.ndarray]) -> float:
    """As `real_time_factor`, in the Python that the script beside this one asks uv for."""
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, *(resample(signal, RATE, 48000) for signal in signals))
        command = [
            "taskset",
            "-c",
            str(CORES[0]),
            str(Path(__file__).resolve().with_name("deepfilternet.py")),
            file.name,
        ]
        return float(subprocess.check_output(command)) * RATE / sum(map(len, signals))


def side_by_side(model: Path, signals: Sequence[np.ndarray]) -> None:
    from pyrnnoise import rnnoise

    state = rnnoise.create()

    def rnn(signal: np.ndarray) -> None:
        for frame in (signal[: len(signal) // 480 * 480] * 32767).astype(np.int16).reshape(-1, 480):
            rnnoise.process_mono_frame(state, frame)

    heading("Python call, one core", "sentences", "ms per s of audio", "times DeepFilterNet3's speed")
    for part in (signals, [min(signals, key=lambda signal: abs(len(signal) - 2 * RATE))]):
        factors = {"DeepFilterNet3": deepfilternet(part)}
        factors |= {"RNNoise": real_time_factor(rnn, part, 48000)}
        factors |= {"base alone": ours(None, part), "base alone, 48 kHz": ours(None, part, 48000)}
        factors |= {"default system": ours(model, part)}
        for name, factor in factors.items():
            row(name, len(part), f"{1000 * factor:.1f}", f"{factors['DeepFilterNet3'] / factor:.1f}")


def channels(model: Path, signals: Sequence[np.ndarray]) -> None:
    """Each sentence is put in a simulated room, with hiss from another direction."""
    places, rng = simulated_places(0, RATE), np.random.default_rng(0)
    ears = [reverberate(signal, places[3]) + reverberate(rng.permutation(signal), places[7]) for signal in signals]
    heading("Python call, one core", "mono, ms per s of audio", "two channels", "two identical channels")
    for name, folder in (("base alone", None), ("default system", model)):
        kinds = [pair.mean(1) for pair in ears], ears, [pair[:, [0, 0]] for pair in ears]
        row(name, *(f"{1000 * ours(folder, kind):.1f}" for kind in kinds))


def full_band(model: Path, signals: Sequence[np.ndarray]) -> None:
    """Of a model of a wider corpus than 16 kHz. Every input is narrower than that, so the high band is always made."""
    heading("Python call, one core", "input, Hz", "ms per s of audio", "times the 16 kHz model's time")
    narrow = ours(model, signals, widen=False)
    row("the model with `--widen=false`", RATE, f"{1000 * narrow:.1f}", "1.00")
    for rate in (8000, RATE, 48000):
        wide = ours(model, signals, rate)
        row("the model at its own rate", rate, f"{1000 * wide:.1f}", f"{wide / narrow:.2f}")


def talkers(model: Path, signals: Sequence[np.ndarray]) -> None:
    """Of a model of several talkers. What the sentences hold hardly matters to the time."""
    system = cr.load(model)
    heading(f"Python call, one core, {len(system.talkers)} talkers", "ms per s of audio")
    for name, call in {
        "everybody is kept": system.enhance,
        "`--talker`": partial(system.enhance, talker=system.talkers[0]),
        "`--separate`": system.separate,
    }.items():
        row(name, f"{1000 * real_time_factor(partial(call, rate=RATE), signals):.1f}")


def fresh(folder: Path) -> Path:
    """An output folder that holds no earlier batch, to which a command would add."""
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def write_folder(folder: Path, signals: Sequence[np.ndarray]) -> float:
    """Returns the seconds of audio."""
    for number, signal in enumerate(signals):
        write_audio(folder / f"{number}.wav", signal, RATE)
    return sum(map(len, signals)) / RATE


def systems(models: Sequence[Path | None], signals: Sequence[np.ndarray], work: Path) -> None:
    heading("system, one core", "s of audio", "Python, ms per s", "`cr enhance`, wall s", "peak GB")
    for count in (FEW, 10 * FEW):
        part, folder = list(islice(cycle(signals), count)), work / f"few{count}"
        audio = write_folder(folder, part)
        for model in models:
            seconds, memory = run("enhance", *filter(None, [model]), folder, fresh(work / "out"))
            row(
                model or "base alone",
                f"{audio:.0f}",
                f"{1000 * ours(model, part):.1f}",
                f"{seconds:.1f}",
                f"{memory:.2f}",
            )


def recipe(clean: Path, work: Path) -> None:
    """A new recipe on the corpus, and on ten copies of it. A step of training costs the same at any size."""
    heading(f"recipe stage, {BRIEF} steps of training", "copies of the corpus", "wall s", "largest process, GB")
    data = DataDir.load(clean)
    for size in (1, 10):
        corpus, folder = work / f"corpus{size}", work / f"recipe{size}"
        origins = {f"{key}-{copy}": key for key in data.ids for copy in range(size)}
        for name, key in origins.items():
            write_audio(wav_path(corpus, name), *data.audio(key))
        if data.text:
            write_table(corpus / "text", {name: data.text[key] for name, key in origins.items()})
        run("recipe", "new", folder, "--corpus", corpus)
        (folder / "conf/default.conf").write_text(f"--steps={BRIEF}\n--refiner-steps={BRIEF}\n")
        for stage in range(8):
            options = "--stage", stage, "--stop-stage", stage, "--nj", len(CORES)
            seconds, memory = run(*options, cores=len(CORES), program="./run.sh", cwd=folder)
            row(stage, size, f"{seconds:.0f}", f"{memory:.2f}")


def programs(model: Path, signals: Sequence[np.ndarray], work: Path) -> None:
    heading("program", "s of audio", "cores", "wall s", "peak GB")

    def report(name: str, audio: float, *arguments: object, cores: int = 1, repeats: int = 1) -> None:
        seconds, memory = sorted(run(*arguments, cores=cores) for _ in range(repeats))[repeats // 2]
        row(name, f"{audio:.0f}", cores, f"{seconds:.2f}", f"{memory:.2f}")

    write_audio(work / "one.wav", signals[0], RATE)
    report("`cr --help`", 0, "--help", repeats=REPEATS)
    report(
        "`cr enhance`, one file",
        len(signals[0]) / RATE,
        "enhance",
        model,
        work / "one.wav",
        work / "out.wav",
        repeats=REPEATS,
    )
    one = work / "one.wav", work / "out.wav"
    report("`cr enhance`, one file, base alone", len(signals[0]) / RATE, "enhance", *one, repeats=REPEATS)
    (work / "conditions").write_text("both room opus:loss=0.2\n")
    affinity, units, predictions, path = (f"ark:{work}/{name}.ark" for name in ("affinity", "units", "more", "path"))
    for size in (1, 10):
        audio = write_folder(folder := work / f"x{size}", list(signals) * size)
        DataDir.load(folder).save(data := work / f"data{size}")
        report("`cr enrol`", audio, "enrol", folder, fresh(work / "enrolled"), cores=2)
        report("stage 1, room and Opus", audio, "degrade", work / "conditions", "both", data, work / "damaged")
        report("stage 2, features", audio, "compute-feats", f"scp:{data}/wav.scp", f"ark:{work}/feats.ark")
        report("stage 5, affinities", audio, "compute-affinities", model, data, affinity, units, predictions)
        report("stage 6, Viterbi", audio, "viterbi", model, affinity, units, path)
        report("stage 7, synthesis", audio, "resynthesise", model, data, predictions, path, fresh(work / "out"))
        for cores in (1, 2):
            report("`cr enhance`, a folder", audio, "enhance", model, folder, fresh(work / "out"), cores=cores)
    for minutes in (6, 60):
        with AudioWriter(work / "long.wav", RATE) as writer:
            for _ in range(minutes):
                writer.write(np.resize(np.concatenate(signals), 60 * RATE))
        report("`cr enhance`, one recording", 60 * minutes, "enhance", model, work / "long.wav", work / "out.wav")


def large_dictionary(model: Path, signals: Sequence[np.ndarray], hours: float, work: Path) -> None:
    """The model's own dictionary audio, at many speeds, stands in for a large corpus."""
    audio, large = cr.load(model).dictionary.audio / np.float32(32768), work / "large"  # type: ignore[attr-defined]
    shutil.copytree(model, large, ignore=shutil.ignore_patterns("decode_*", "log"))
    for copy, speed in enumerate(np.linspace(0.88, 1.12, round(hours * 3600 * RATE / len(audio)))):
        for number, piece in enumerate(np.array_split(change_speed(audio, speed), 1 + len(audio) // (20 * RATE))):
            write_audio(work / "speech" / f"{copy}-{number}.wav", piece, RATE)
    write_folder(work / "sentences", signals)
    seconds, memory = run("enrol", work / "speech", large, "--add", cores=len(CORES))
    heading("dictionary", "units", "ms per s of audio", "peak GB of `cr enhance`")
    for name, folder in (("as trained", model), (f"{hours:g} hours added in {seconds:.0f} s, {memory:.1f} GB", large)):
        units, memory = (
            len(cr.load(folder).dictionary),
            run("enhance", folder, work / "sentences", fresh(work / "out"))[1],
        )  # type: ignore[attr-defined]
        row(name, units, f"{1000 * ours(folder, signals):.1f}", f"{memory:.2f}")


@click.command(help=__doc__)
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.argument("audio", type=click.Path(exists=True, path_type=Path))
@click.option("--also", multiple=True, type=click.Path(exists=True, path_type=Path), help="Another model to time.")
@click.option("--wide", type=click.Path(exists=True, path_type=Path), help="A model of a 48 kHz corpus to time.")
@click.option("--pair", type=click.Path(exists=True, path_type=Path), help="A model of several talkers to time.")
@click.option("--clean", type=click.Path(exists=True, path_type=Path), help="Speech on which to time a recipe.")
@click.option(
    "--only",
    multiple=True,
    type=click.Choice(["rivals", "channels", "band", "talkers", "programs", "systems", "dictionary", "recipe"]),
)
@click.option("--hours", default=10.0, help="Of speech in the large dictionary.")
def main(
    model: Path,
    audio: Path,
    also: tuple[Path, ...],
    wide: Path | None,
    pair: Path | None,
    clean: Path | None,
    only: tuple[str, ...],
    hours: float,
) -> None:
    data = DataDir.load(audio)
    signals = [data.audio(key, RATE)[0] for key in data.ids]
    with tempfile.TemporaryDirectory() as work:
        if not only or "rivals" in only:
            side_by_side(model, signals)
        if not only or "channels" in only:
            channels(model, signals)
        if wide and (not only or "band" in only):
            full_band(wide, signals)
        if pair and (not only or "talkers" in only):
            talkers(pair, signals)
        if not only or "programs" in only:
            programs(model, signals, Path(work))
        if not only or "systems" in only:
            systems([None, model, *also], signals, Path(work))
        if clean and (not only or "recipe" in only):
            recipe(clean, Path(work))
        if not only or "dictionary" in only:
            large_dictionary(model, signals, hours, Path(work))


if __name__ == "__main__":
    main()
