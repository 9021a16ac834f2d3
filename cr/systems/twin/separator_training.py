"""Stage 3, for a corpus of several talkers: teach the separator their voices."""

from pathlib import Path

import safetensors.torch
import torch

from cr.io.model import SEPARATOR, WEIGHTS, Part, config_facts, open_twin, write_part
from cr.nn.export import EVEN_FRAMES, export_graph, export_weights
from cr.nn.training import Trainer
from cr.systems.fitting import fit
from cr.systems.twin.material import Material
from cr.systems.twin.options import TwinOptions, same_features
from cr.systems.twin.overlaps import Overlapper
from cr.systems.twin.separation import ENCODER_FILE, SEPARATOR_FILE, separator_of
from cr.systems.twin.separator import VOICE_SIZE, SeparatorLoss
from cr.systems.twin.sides import BASE

SCRATCH_RATE, TUNING_RATE = 0.003, 0.002
WORTHWHILE, MOST_STEPS = 100, 1500  # updates of the network under which the base's separator serves unchanged; its own


def _starting_point(config: TwinOptions, init: Path | None) -> Part | None:
    if config.from_scratch:
        return None
    start = separator_of(open_twin(init or BASE))
    trained = start.options(TwinOptions)
    return start if same_features(trained, config) and trained.channels == config.channels else None


def _graphs(loss: SeparatorLoss, config: TwinOptions) -> dict[str, bytes]:
    bins, talkers = config.framing.fft_size // 2 + 1, {1: torch.export.Dim.DYNAMIC}
    inputs = {"spectra": torch.ones(1, 32, bins, 2), "voices": torch.ones(1, 3, VOICE_SIZE), "linked": torch.ones(1, 3)}
    return {
        SEPARATOR_FILE: export_graph(
            loss.separator, inputs, ["filtered", "speaks", "pitch"], [EVEN_FRAMES, talkers, talkers]
        ),
        ENCODER_FILE: export_graph(loss.encoder, {"log_power": torch.ones(1, 32, bins)}, ["voice"]),
    }


def fit_separator(material: Material, start: Part | None, steps: int, model_dir: Path, device: str) -> SeparatorLoss:
    config, speech = material.config, material.speech
    torch.manual_seed(config.seed)
    loss = SeparatorLoss(config, config.channels, len(speech.talkers) * len(config.speed_factors))
    if start:
        loss.load_state_dict(safetensors.torch.load(start.checked(WEIGHTS)) | {"voices": loss.voices.data})
    else:  # it starts as the network's filter, which already finds pitch and removes noise
        weights = safetensors.torch.load(open_twin(model_dir).checked(WEIGHTS))
        loss.separator.load_state_dict({k.removeprefix("damaged."): v for k, v in weights.items()}, strict=False)
    trainer = Trainer(loss, steps, TUNING_RATE if start else SCRATCH_RATE, config.seed, device, config.repeats)
    draw = Overlapper(speech, material.damager.sources, config, max(1, config.batch_size // 2)).draw
    fit(trainer, (draw, draw), config, model_dir, speech.audio, speech.talker)
    return loss


def save_separator(loss: SeparatorLoss, config: TwinOptions, start: Part | None, model_dir: Path) -> None:
    graphs = {name: start.checked(name) for name in (SEPARATOR_FILE, ENCODER_FILE)} if start else _graphs(loss, config)
    facts = {"network": open_twin(model_dir).fingerprint, "config": config_facts(config)}
    with write_part(model_dir, SEPARATOR, facts) as folder:
        for name, content in {WEIGHTS: export_weights(loss, half=True), **graphs}.items():
            (folder / name).write_bytes(content)


def train_separator(material: Material, model_dir: Path, device: str = "cpu") -> None:
    """With one talker there is nobody to tell apart. The model then has no separator, and uses the base's."""
    config, updates = material.config, open_twin(model_dir).facts["steps"]
    if len(material.speech.talkers) < 2:
        return
    start = _starting_point(config, material.data.init)
    if steps := config.separator_steps or min(updates, MOST_STEPS) * bool(start and updates >= WORTHWHILE):
        save_separator(fit_separator(material, start, steps, model_dir, device), config, start, model_dir)
