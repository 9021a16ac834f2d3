"""Real damaged recordings as test conditions."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cr.corpora.real import origins_of
from cr.corpora.sets import SETS, write_sets
from cr.degrade.conditions import Effect, Sources, damage
from cr.degrade.parallel import line_up
from cr.degrade.sources import generator
from cr.dsp.channels import mean_of
from cr.errors import CrError
from cr.io.datadir import DataDir, select_tables
from cr.io.failures import name_some
from cr.io.text import write_table
from cr.pipeline.degrade import Copy, write_copies

AS_TEST = "To restore and score it as a test set, run ./run.sh --degraded '' --test NAME={}"


def prepare_recorded(corpus: Path, data_root: Path, name: str) -> dict[str, int]:
    """Divide recordings into `data_root`/<set>_<name>, as their clean partners are divided."""
    recorded, clean = DataDir.load(corpus), {part: DataDir.load(data_root / part) for part in SETS}
    origins, tables = origins_of(recorded), recorded.tables()
    advice = AS_TEST.format(shlex.quote(str(corpus)))
    if lone := [key for key, origin in origins.items() if not any(origin in data.utt2spk for data in clean.values())]:
        cause = f"no clean utterance has the id of {name_some(lone, 3)}; pair them in a file utt2clean"
        raise CrError(f"{corpus}: {cause}. {advice}")
    sets = {}
    for part, data in clean.items():
        if not (ids := [key for key, origin in origins.items() if origin in data.utt2spk]):
            raise CrError(f"{corpus}: has no recording of any utterance of {data.path}, as --degraded needs. {advice}")
        own = {"utt2clean": origins, "utt2spk": {key: data.utt2spk[origins[key]] for key in ids}}
        if data.text:
            own["text"] = {key: data.text[origins[key]] for key in ids if origins[key] in data.text}
        sets[f"{part}_{name}"] = select_tables(tables | own, ids)
    return write_sets(data_root, sets, clean["train"].notes(), [corpus])


def stand_in(name: str, effects: list[Effect], recorded: Mapping[str, Path]) -> tuple[Path | None, list[Effect]]:
    """The recordings that stand for a condition, or for most of its first effects, and the effects left to apply."""
    if name in recorded:
        return recorded[name], []
    for count in range(len(effects), 0, -1):
        if (first := ",".join(effect.name for effect in effects[:count])) in recorded:
            return recorded[first], effects[count:]
    return None, effects


def degrade_recorded(
    recorded: DataDir,
    clean: DataDir,
    out: Path,
    name: str,
    effects: Sequence[Effect],
    sources: Sources,
    job: int,
    nj: int,
) -> None:
    """A job's share of the recordings, with all their channels, or their mean further damaged by `effects`.

    If every recording has a clean partner, each is lined up with its own, and `out` has a utt2clean.
    """
    origins, snrs, share = origins_of(recorded), recorded.table("utt2snr") or {}, recorded.split(job, nj)
    paired = all(origin in clean.utt2spk for origin in origins.values())

    def make(key: str) -> Iterator[Copy]:
        samples = recorded.channels(key, sources.rate)
        if paired:
            samples = line_up(samples, clean.audio(origins[key], sources.rate)[0], sources.rate)
        rng = generator(sources.seed, name, key)
        damaged = damage(mean_of(samples) if effects else samples, effects, sources, rng, apart=True)
        yield Copy(key, key, name, replace(damaged, kind="damaged"))

    write_copies(share, share.ids, make, sources.rate, out)
    if snrs:
        write_table(out / "utt2snr", share.table("utt2snr") or {})
    if paired:
        write_table(out / "utt2clean", {key: origins[key] for key in share.ids})
    else:
        (out / "utt2clean").unlink(missing_ok=True)
