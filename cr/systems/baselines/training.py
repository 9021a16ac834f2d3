"""Training the network of `mask` or `mapping`."""

from pathlib import Path

import torch
from torch import nn

from cr.io.datadir import DataDir
from cr.nn.export import to_onnx
from cr.nn.training import Trainer
from cr.systems.baselines.batches import Examples, Sampler
from cr.systems.baselines.examples import load_examples
from cr.systems.baselines.networks import BaselineLoss, Mapping, Mask
from cr.systems.fitting import fit
from cr.systems.options import NetworkOptions


def train_network(
    kind: str, clean: DataDir, mixed: DataDir, model_dir: Path, config: NetworkOptions, device: str
) -> bytes:
    """Returns it as ONNX."""
    examples = load_examples(clean, mixed, config, model_dir)
    torch.manual_seed(config.seed)
    network = (Mask if kind == "mask" else Mapping)(torch.from_numpy(examples.mean()), config.channels)
    fit_examples(BaselineLoss(network), examples, config, model_dir, device)
    return to_onnx(network, config.num_mel_bins, (kind,))


def fit_examples(network: nn.Module, examples: Examples, config: NetworkOptions, folder: Path, device: str) -> None:
    train, devel = (Sampler(examples, config.batch_size, config.crop, held_out).draw for held_out in (False, True))
    trainer = Trainer(network, config.steps, config.learning_rate, config.seed, device)
    fit(trainer, (train, devel), config, folder, *vars(examples).values())
