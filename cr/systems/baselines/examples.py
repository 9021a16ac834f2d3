"""Training examples from a clean data directory and its damaged copies, spooled to disk."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from cr.degrade.registry import KINDS
from cr.degrade.sources import RECORDED
from cr.dsp.features import features_of, mel_filters
from cr.dsp.level import running_level
from cr.dsp.resample import change_speed
from cr.errors import CrError
from cr.io.datadir import DataDir
from cr.io.progress import progress
from cr.io.spool import Spool
from cr.systems.baselines.batches import ABSENT, Examples
from cr.systems.labelling import feature_reader
from cr.systems.options import SystemOptions

HELD_OUT_EVERY = 50  # one clean utterance in so many gives the devel figures
ABSENT_WEIGHT = 0.35
COPY = np.dtype(
    {
        "names": ["start", "length", "clean_start", "gain", "kind", "condition", "weight", "held_out"],
        "formats": ["i8", "i8", "i8", "f4", "i1", "i4", "f4", "?"],
    }
)


def copies_of(mixed: DataDir) -> dict[str, list[dict[str, str]]]:
    """For each clean id, its copies' ids and their entries in the tables that stage 1 wrote."""
    tables = {name: mixed.table(f"utt2{name}") or {} for name in ("clean", "speed", "gain", "kind", "condition")}
    tables["start"] = dict.fromkeys(mixed.ids, "") | (mixed.table("utt2start") or {})
    copies = defaultdict(list)
    for utterance in mixed.ids:
        if missing := [name for name, table in tables.items() if utterance not in table]:
            raise CrError(f"{mixed.path}: utt2{missing[0]} lacks {utterance}; `cr degrade-train` makes this directory")
        copies[tables["clean"][utterance]].append({"id": utterance, **{k: t[utterance] for k, t in tables.items()}})
    return copies


def load_examples(clean: DataDir, mixed: DataDir, config: SystemOptions, scratch: Path) -> Examples:
    framing, features = config.framing, feature_reader(mixed, config)
    spools = inputs, level, clean_mel, clean_level = [Spool(scratch, kind) for kind in (np.float16, np.float32) * 2]
    records: list[tuple] = []
    conditions = {RECORDED: 0}
    for index, (utterance, copies) in enumerate(progress(copies_of(mixed).items(), "examples")):
        samples, starts = clean.audio(utterance, framing.rate)[0], {}
        for copy in copies:
            speed, damaged = float(copy["speed"]), features(copy["id"])
            if len(damaged) < 2 or not framing.count(len(samples)):
                continue
            if speed not in starts:
                mel = features_of(change_speed(samples, speed), config)
                starts[speed] = clean_mel.append(mel), len(mel)
                clean_level.append(running_level(mel, framing)[:, 0])
            first = round(int(copy["start"] or 0) / framing.hop)
            if (spare := starts[speed][1] - first - len(damaged)) < 0 or (spare and not copy["start"]):
                raise CrError(f"{mixed.path}: {copy['id']} is not as long as {utterance} in {clean.path}")
            level.append(running_level(damaged, framing)[:, 0])
            kind, condition = KINDS.index(copy["kind"]), conditions.setdefault(copy["condition"], len(conditions))
            place = inputs.append(damaged), len(damaged), starts[speed][0] + first, 2 * np.log(float(copy["gain"]))
            held_out = index % HELD_OUT_EVERY == HELD_OUT_EVERY // 2
            records.append((*place, kind, condition, ABSENT_WEIGHT if kind >= ABSENT else 1, held_out))
    if not records:
        raise CrError(f"{clean.path}: holds no audio long enough to train on")
    table = np.array(records, COPY)
    if (recorded := table["condition"] == 0).any():  # real recordings make up at least half of the batches
        table["weight"][recorded] = max(1, (~recorded).sum() / recorded.sum())
    a, b, c, d = (spool.array() for spool in spools)
    return Examples(a, b, c, d, table, mel_filters(config).sum(0) + 1e-3)
