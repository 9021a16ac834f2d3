"""Stage 4, second half: train the refiner on what the filter and the search make of damaged speech."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from cr.io.model import NETWORK, REFINER, WEIGHTS, Part, open_part, open_twin, write_part
from cr.io.progress import progress
from cr.io.spool import Spool
from cr.jobs.local import usable_cores
from cr.jobs.workers import parallel_map
from cr.nn.export import export_graph, export_weights
from cr.nn.training import Trainer
from cr.systems.fitting import fit
from cr.systems.twin.fusion import Advice, log_magnitude, refiner_inputs, refiner_width
from cr.systems.twin.material import Material
from cr.systems.twin.options import TwinOptions, same_features
from cr.systems.twin.refiner import Refiner, RefinerLoss
from cr.systems.twin.sides import BASE
from cr.systems.twin.spectra import hear
from cr.systems.twin.system import REFINER_FILE, TwinSystem

PIECE, CROP, EPOCHS = 160, 48, 4  # frames in an example and in a crop of it; how often each is seen
SCRATCH_STEPS, SCRATCH_RATE, TUNING_RATE = 1000, 0.004, 0.002
WORTHWHILE = 400  # after fewer updates of the network, the base's refiner serves unchanged
FEWEST_STEPS, LEAST_CODED = 550, 1 / 3  # it does most after a codec, and is erratic there if it has seen little of that
DEVEL_SHARE = 0.04


@dataclass
class Examples:
    arrays: list[np.ndarray]  # (pieces, PIECE, ...), as RefinerLoss takes them
    crops: int

    def draw(self, rng: np.random.Generator, step: int) -> list[np.ndarray]:
        pieces = rng.integers(len(self.arrays[0]), size=(self.crops, 1))
        rows = rng.integers(PIECE - CROP + 1, size=(self.crops, 1)) + np.arange(CROP)
        return [array[pieces, rows] for array in self.arrays]


def make_examples(system: TwinSystem, material: Material, count: int) -> list[np.ndarray]:
    """No piece is rebuilt from its own sentences."""
    config, spans = material.config, material.speech.spans
    utterances, starts, recordings = list(spans), [span.start for span in spans.values()], defaultdict(list)
    for number, (utterance, _) in enumerate(system.dictionary_part.facts["recordings"]):
        recordings[utterance].append(number)

    def rebuild(number: int) -> list[np.ndarray]:
        rng = np.random.default_rng([config.seed, number, 2])
        piece = material.damager.any_piece(PIECE + config.framing.window // config.framing.hop, rng, LEAST_CODED)
        own = {utterances[place] for place in np.unique(np.searchsorted(starts, piece.rows, "right") - 1)}
        analysis = system.sides.analyse(piece.damaged)
        shortlist = system.shortlist(analysis, without=[n for utterance in own for n in recordings[utterance]])
        joined = system.joined(analysis, system.search(shortlist.affinity, shortlist.units), len(piece.damaged))
        units, target = (hear(signal, config, analysis.heard.level).spectra for signal in (joined, piece.target))
        sizes = map(log_magnitude, (analysis.filtered, units, target))
        return [array[None, :PIECE].astype(np.float16) for array in (refiner_inputs(analysis, units, config), *sizes)]

    spools = [Spool(system.part.path.parent, np.float16) for _ in range(4)]
    for example in progress(parallel_map(rebuild, range(count), usable_cores()), "refiner examples", count):
        for spool, array in zip(spools, example, strict=True):
            spool.append(array)
    return [spool.array() for spool in spools]


def _starting_point(config: TwinOptions, init: Path | None) -> Part | None:
    """The base's refiner serves any network with the same features, as it hears only what a network predicts."""
    if config.from_scratch or not same_features(open_part(init or BASE, NETWORK).options(TwinOptions), config):
        return None
    return open_part(init or BASE, REFINER)


def train_refiner(material: Material, model_dir: Path, device: str = "cpu") -> None:
    network, config = open_twin(model_dir), material.config
    start, updates = _starting_point(config, material.data.init), network.facts["steps"]
    torch.manual_seed(config.seed)
    refiner = Refiner(config)
    if start:
        refiner.load_state_dict(safetensors.torch.load(start.checked(WEIGHTS)))
    tuning = max(updates // 4, FEWEST_STEPS) * (updates >= WORTHWHILE)
    if steps := config.refiner_steps or (tuning if start else SCRATCH_STEPS):
        system, crops = TwinSystem(network, replace(config, refine=False)), 2 * config.batch_size
        arrays = make_examples(system, material, max(4, steps * crops * CROP // PIECE // EPOCHS))
        held = max(1, int(DEVEL_SHARE * len(arrays[0])))
        train, devel = (Examples([a[rows] for a in arrays], crops) for rows in (slice(held, None), slice(held)))
        trainer = Trainer(
            RefinerLoss(refiner, config), steps, TUNING_RATE if start else SCRATCH_RATE, config.seed, device
        )
        fit(trainer, (train.draw, devel.draw), config, model_dir, arrays[0])
    example = {"inputs": torch.ones(1, 32, refiner_width(config))}
    graph = start.checked(REFINER_FILE) if start else export_graph(refiner, example, Advice._fields)
    with write_part(model_dir, REFINER, {"network": network.fingerprint}) as folder:
        (folder / REFINER_FILE).write_bytes(graph)
        (folder / WEIGHTS).write_bytes(export_weights(refiner, half=True))
