"""Stage 1: damaged copies of a data directory. A copy depends on the seed and its id, not on the job that makes it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path

import numpy as np

from cr.degrade.conditions import Damaged, Effect, Sources, damage
from cr.degrade.files import DEFAULT_MIXTURE, read_mixture
from cr.degrade.parallel import match_recording
from cr.degrade.sources import RECORDED, generator, load_sources, recordings_of
from cr.dsp.framing import Framing
from cr.dsp.resample import change_speed
from cr.io.audio import write_audio, write_channels
from cr.io.datadir import DataDir, audio_name, fill_tables, make_tables, replacing_data
from cr.io.failures import Failures
from cr.io.ownership import DAMAGED
from cr.io.progress import progress
from cr.systems.options import CopyOptions

LONGEST_WHOLE, PIECE = 80, 4  # seconds
MOST_MIXED = 10 * 3600  # seconds of damaged copies; of more, a random share is made


@dataclass
class Copy:
    id: str
    clean: str
    condition: str
    damaged: Damaged
    speed: float = 1.0
    start: int | None = None  # of a piece, in samples of the clean speech at this speed


def write_copies(
    clean: DataDir,
    ids: list[str],
    make: Callable[[str], Iterable[Copy]],
    rate: int,
    out: Path,
    others: Iterable[Path | None] = (),
) -> None:
    """Make `out` the data directory of the copies of `ids`, in place of earlier ones. `others` are more inputs."""
    wavs: dict[str, Path] = {}
    tables: dict[str, dict[str, object]] = defaultdict(dict)
    with Failures() as failures, replacing_data(out, DAMAGED, chain(clean.files(), others)) as new:
        for utterance in progress(ids, "damage"):
            with failures.guard(utterance):
                for copy in make(utterance):
                    write = write_audio if copy.damaged.samples.ndim == 1 else write_channels
                    write(path := new.staging / audio_name(copy.id), copy.damaged.samples, rate)
                    wavs[copy.id] = path
                    row = {"clean": copy.clean, "condition": copy.condition, "speed": copy.speed}
                    row |= {"kind": copy.damaged.kind, "gain": f"{copy.damaged.gain:.5g}"}
                    if copy.damaged.snr is not None:
                        row["snr"] = f"{copy.damaged.snr:.3g}"
                    if copy.start is not None:
                        row["start"] = copy.start
                    for name, value in row.items():
                        tables[f"utt2{name}"][copy.id] = value
        if not wavs:
            failures.raise_any()
        origin = {key: str(value) for key, value in tables["utt2clean"].items()}
        whole = {key: source for key, source in origin.items() if key not in tables.get("utt2start", {})}
        text = clean.text and {key: clean.text[source] for key, source in whole.items() if source in clean.text}
        speakers = {key: clean.utt2spk[source] for key, source in origin.items()}
        fill_tables(new.staging, make_tables(wavs, speakers, {"text": text, **tables}), clean.notes())


def degrade(clean: DataDir, out: Path, name: str, effects: Sequence[Effect], sources: Sources) -> None:
    """One copy of each utterance, under its own id."""

    def make(utterance: str) -> Iterator[Copy]:
        samples = clean.audio(utterance, sources.rate)[0]
        rng = generator(sources.seed, name, utterance)
        yield Copy(utterance, utterance, name, damage(samples, effects, sources, rng, apart=True))

    write_copies(clean, clean.ids, make, sources.rate, out)


def _pieces(samples: np.ndarray, framing: Framing) -> list[tuple[int | None, np.ndarray]]:
    """A long recording is damaged in pieces of whole frames, to meet as many conditions as short ones would."""
    if len(samples) <= LONGEST_WHOLE * framing.rate:
        return [(None, samples)]
    size = PIECE * framing.rate // framing.hop * framing.hop
    return [(start, samples[start : start + size]) for start in range(0, len(samples), size)]


def degrade_for_training(
    clean_dir: Path,
    out: Path,
    config: CopyOptions,
    rirs: Path | None,
    noises: Path | None,
    degraded: Sequence[Path] = (),
    job: int = 1,
    nj: int = 1,
    seconds: float | None = None,
) -> None:
    """This job's share of the training mixture: `copies` of each utterance at each speed, and its real recordings.

    A job that is told the `seconds` of the whole corpus opens only its own share.
    """
    clean = DataDir.load(clean_dir)
    sources = load_sources(clean, rirs, noises, "train", config.framing.rate, config.seed)
    mixture, recordings = read_mixture(config.mixture or DEFAULT_MIXTURE), recordings_of(clean, degraded)
    names, shares = list(mixture), np.array([share for share, _ in mixture.values()])
    order = {utterance: index for index, utterance in enumerate(clean.ids)}
    seconds = clean.seconds() if seconds is None else seconds
    kept = MOST_MIXED / max(1, seconds * config.copies * len(config.speed_factors))

    def make(utterance: str) -> Iterator[Copy]:
        samples = clean.audio(utterance, sources.rate)[0]
        for speed in config.speed_factors:
            changed = change_speed(samples, speed)
            for number, (start, piece) in product(range(config.copies), _pieces(changed, config.framing)):
                tag = f"{speed:g}-{number}" + ("" if start is None else f"-{start}")
                rng = generator(config.seed, str(order[utterance]), tag)
                if kept < 1 and rng.random() > kept:
                    continue
                name = names[rng.choice(len(names), p=shares / shares.sum())]
                damaged = damage(piece, mixture[name][1], sources, rng)
                yield Copy(f"{utterance}-sp{tag}", utterance, name, damaged, speed, start)
        for number, (data, key) in enumerate(recordings[utterance]):
            matched = match_recording(data.audio(key, sources.rate)[0], samples, sources.rate)
            yield Copy(f"{utterance}-{RECORDED}-{number}", utterance, RECORDED, matched)

    real = {data for found in recordings.values() for data, _ in found}
    others = [rirs, noises, *(file for data in real for file in data.files())]
    write_copies(clean, clean.split(job, nj).ids, make, sources.rate, out, others)
