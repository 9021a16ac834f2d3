"""Stage 4, second half: train the refiner on what the search makes of the training copies."""

from pathlib import Path

import numpy as np
import torch

from cr.affinity.examples import ABSENT
from cr.affinity.export import to_onnx
from cr.degrade.conditions import KINDS
from cr.dsp.features import FULL_SCALE
from cr.dsp.resample import change_speed, fit_length
from cr.errors import CrError
from cr.io.datadir import DataDir
from cr.io.model import REFINER, write_part
from cr.io.spool import Spool
from cr.pipeline.examples import copies_of
from cr.pipeline.fitting import fit
from cr.pipeline.load import load_restorer
from cr.pipeline.progress import progress
from cr.pipeline.restorer import Restorer
from cr.synthesis.refiner import Refiner, RefinerExamples, RefinerLoss

EPOCHS = 10
LONGEST = 6  # seconds taken from one copy
DEVEL_SHARE = 0.04


def _chosen(mixed: DataDir, rng: np.random.Generator) -> list[dict[str, str]]:
    """The copies that hold the talker, in an order that favours noisy ones: here no fresh noise is added."""
    copies = [copy for group in copies_of(mixed).values() for copy in group if copy["kind"] in KINDS[:ABSENT]]
    noisy = mixed.table("utt2snr") or {}
    weights = [3 if copy["id"] in noisy else 0.2 if copy["kind"] == "filtered" else 1 for copy in copies]
    return [copies[index] for index in np.argsort(rng.exponential(size=len(copies)) / weights)]


def load_refiner_examples(
    restorer: Restorer, clean: DataDir, mixed: DataDir
) -> tuple[RefinerExamples, RefinerExamples]:
    """For training and for devel. A copy is never rebuilt from its own sentence."""
    config, framing = restorer.config, restorer.framing
    rng, wanted = np.random.default_rng(config.seed), config.refiner_steps * config.batch_size * config.crop // EPOCHS
    recording = {
        utterance: number for number, (utterance, _) in enumerate(restorer.dictionary_part.facts["recordings"])
    }
    inputs, signals = (Spool(restorer.part.path.parent, np.float16) for _ in range(2))
    for copy in progress(iter(_chosen(mixed, rng)), "refiner examples"):
        damaged = mixed.audio(copy["id"], framing.rate)[0]
        target = change_speed(clean.audio(copy["clean"], framing.rate)[0], float(copy["speed"])) * float(copy["gain"])
        start = rng.integers(max(len(damaged) - LONGEST * framing.rate, 0) + 1)
        damaged, target = (signal[start : start + LONGEST * framing.rate] for signal in (damaged, target))
        if framing.count(len(damaged)) < 2:
            continue
        features = restorer.features(damaged)
        affinity, units, predictions = restorer.analyse(features, without=recording.get(copy["clean"], -1))
        joined = restorer.join(features, predictions, restorer.search(affinity, units), len(damaged))
        inputs.append(restorer.refiner_inputs(features, predictions, joined))
        centres = framing.centres(len(features.mel))
        scale = np.interp(
            centres[0] + np.arange(len(centres) * framing.hop), centres, FULL_SCALE / np.exp(features.level[:, 0] / 2)
        )
        scaled = [fit_length(signal[centres[0] :], len(scale)) * scale for signal in (joined, damaged, target)]
        signals.append(np.reshape(scaled, (3, -1, framing.hop)).swapaxes(0, 1))
        if inputs.rows >= max(wanted, 2000):
            break
    if inputs.rows < 2:
        raise CrError(f"{mixed.path}: holds no copy of the talker to train on")
    frames, samples, held = inputs.array(), signals.array(), max(1, int(DEVEL_SHARE * inputs.rows))
    sizes = config.batch_size, config.crop
    return (
        RefinerExamples(frames[held:], samples[held:], *sizes),
        RefinerExamples(frames[:held], samples[:held], *sizes),
    )


def train_refiner(clean: DataDir, mixed: DataDir, model_dir: Path) -> None:
    restorer = load_restorer(model_dir)
    config, (train, devel) = restorer.config, load_refiner_examples(restorer, clean, mixed)
    torch.manual_seed(config.seed)
    bands = config.num_mel_bins
    refiner = Refiner(
        torch.from_numpy(train.features[:20000, bands : 2 * bands].mean(0, np.float32)), config.channels, config
    )
    fit(RefinerLoss(refiner, config), (train.draw, devel.draw), config.refiner_steps, config, model_dir, train.features)
    with write_part(model_dir, REFINER, {"network": restorer.part.fingerprint}) as folder:
        (folder / "refiner.onnx").write_bytes(to_onnx(refiner, train.features.shape[1], Refiner.OUTPUTS))
