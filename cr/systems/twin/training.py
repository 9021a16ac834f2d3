"""Stage 3: train the twin network, from the base or from scratch."""

import logging
import shutil
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from cr.errors import CrError
from cr.io.model import WEIGHTS, Part, open_twin
from cr.io.recogniser import GRAPH_FILE, load_graph
from cr.nn.device import DeviceNetwork
from cr.nn.export import EVEN_FRAMES, export_graph, export_weights
from cr.nn.training import Trainer
from cr.systems.fitting import fit
from cr.systems.twin.batches import Sampler
from cr.systems.twin.loss import Twin
from cr.systems.twin.material import Material
from cr.systems.twin.network import DamagedSide, Heads
from cr.systems.twin.options import TwinOptions, same_features
from cr.systems.twin.separator_training import train_separator
from cr.systems.twin.sides import BASE, CLEAN, DAMAGED, Sides
from cr.systems.twin.system import TwinSystem

log = logging.getLogger(__name__)


def schedule(minutes: float, tuning: bool, labelled: bool) -> tuple[int, float]:
    """The usual number of steps, and the peak of the learning rate.

    Fine-tuning takes 100 steps for one minute of speech, 1,100 for 15, and 3,000 at most. With transcripts it takes
    twice as many and bolder ones, since the base knows no labels.
    """
    if not tuning:
        return 5000, 0.003
    steps = round(np.clip(100 * minutes**0.88, 20, 3000))
    return (2 * steps, 0.0025) if labelled else (steps, 0.0012)


def starting_point(config: TwinOptions, init: Path | None) -> Part | None:
    """The network to fine-tune, if any."""
    if config.from_scratch:
        if init:
            raise CrError(f"{init}: cannot be fine-tuned with --from-scratch=true")
        return None
    start = open_twin(init or BASE)
    if start.version == 1:
        raise CrError(f"{init}: has the network of format version 1; leave out --init, to start from the base")
    trained = start.options(TwinOptions)
    if same_features(trained, config) and trained.channels == config.channels:
        return start
    if init:
        raise CrError(f"{init}: has other --channels or feature options than the network to train")
    log.warning("the base has other --channels or feature options, so training starts from scratch and is far slower")
    return None


def _start_from(twin: Twin, start: Part, material: Material) -> None:
    """Take every layer but that of the labels, which belong to a corpus, and give each talker a voice."""
    weights = safetensors.torch.load(start.checked(WEIGHTS))
    twin.load_state_dict({k: v for k, v in weights.items() if k.startswith(("damaged.", "clean."))}, strict=False)
    speech, sides = material.speech, Sides(start, material.config)
    firsts = np.searchsorted(speech.talker, np.arange(len(speech.talkers) + 1))
    samples = [
        speech.samples(slice(first, min(end, first + 1000))) for first, end in zip(firsts, firsts[1:], strict=False)
    ]
    voices = torch.nn.functional.normalize(torch.tensor(np.array([sides.voice(one) for one in samples])), dim=-1)
    twin.voices.data = voices.repeat_interleave(len(material.config.speed_factors), 0)


def save_twin(twin: Twin, material: Material, start: Part | None, model_dir: Path, steps: int) -> None:
    """A fine-tuned network has the graphs of its start, which spares their slow export."""
    config, alignment, weights = material.config, material.data.alignment, export_weights(twin, half=True)
    if start:
        graphs = {name: start.checked(name) for name in (DAMAGED, CLEAN)}
    else:
        planes, mel = torch.ones(1, 32, config.framing.fft_size // 2 + 1, 2), torch.ones(1, 32, config.num_mel_bins)
        graphs = {
            DAMAGED: export_graph(twin.damaged, {"spectra": planes}, Heads._fields, EVEN_FRAMES, coarse="trunk"),
            CLEAN: export_graph(twin.clean, {"mel": mel}, ["key"]),
        }
    with TwinSystem.save(model_dir, config, crowd=material.crowd, steps=steps) as folder:
        for name, content in {WEIGHTS: weights, **graphs}.items():
            (folder / name).write_bytes(content)
        if alignment:
            shutil.copyfile(alignment / GRAPH_FILE, folder / GRAPH_FILE)


def train_twin(material: Material, model_dir: Path, device: str = "cpu") -> None:
    config, data, damager = material.config, material.data, material.damager
    start = starting_point(config, data.init)
    labels = load_graph(data.alignment / GRAPH_FILE).num_pdfs if data.alignment else 0
    torch.manual_seed(config.seed)
    twin = Twin(config, config.channels, damager.stranger, labels)
    if start:
        _start_from(twin, start, material)
    steps, rate = schedule(material.minutes, tuning=bool(start), labelled=bool(labels))
    trainer = Trainer(twin, config.steps or steps, config.learning_rate or rate, config.seed, device, config.repeats)
    train, devel = (Sampler(damager, config, config.batch_size, config.crop, config.seed + n).draw for n in (0, 1))
    fit(trainer, (train, devel), config, model_dir, material.speech.audio, material.speech.label, damager.sample())
    save_twin(twin, material, start, model_dir, trainer.steps)
    train_separator(material, model_dir, device)


def damaged_side_on(device: str, part: Part) -> DeviceNetwork:
    config, weights = part.options(TwinOptions), safetensors.torch.load(part.checked(WEIGHTS))
    side = DamagedSide(config, config.channels)
    side.load_state_dict({name: weights[f"damaged.{name}"] for name in side.state_dict()})
    return DeviceNetwork(side, device)
