"""Without a GPU, PyTorch's `meta` device stands in: it too refuses to mix its tensors with the CPU's."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch

from cr.errors import CrError
from cr.nn.device import open_device
from cr.nn.training import AdaGradTrainer, Trainer
from cr.systems.baselines.batches import Batch
from cr.systems.baselines.networks import BaselineLoss, Mapping, Mask
from cr.systems.paper.network import Paired
from cr.systems.paper.options import PairedOptions
from cr.systems.twin import batches
from cr.systems.twin.fusion import refiner_width
from cr.systems.twin.loss import Twin
from cr.systems.twin.refiner import Refiner, RefinerLoss

CONFIG = PairedOptions(num_mel_bins=12, paired_width=8)
DEVICE = "cuda" if torch.cuda.is_available() else "meta"


def numbers(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def cases():
    mean, frames = torch.zeros(12), np.ones((2, 8), np.int64)
    crops = Batch(*numbers(2, 2, 8, 12), frames.astype(np.int8))
    planes, both = numbers(2, 2, 8, 257, 2), np.ones(2, np.float32)
    spectra = [*planes, 1 + numbers(2, 8, 1), crops.target, 100 + numbers(2, 8), frames, np.arange(2), both]
    spectra += [both[:, None, None]] * (len(batches.Batch._fields) - len(spectra))  # what is true of a whole crop
    sizes = numbers(2, 8, refiner_width(CONFIG)), *numbers(3, 2, 8, 257)
    return {
        "twin": (Trainer, Twin(CONFIG, 8, 2, 3), spectra),
        "mask": (Trainer, BaselineLoss(Mask(mean, 8)), crops),
        "mapping": (Trainer, BaselineLoss(Mapping(mean, 8)), crops),
        "refiner": (Trainer, RefinerLoss(Refiner(CONFIG), CONFIG), sizes),
        "paired": (AdaGradTrainer, Paired(CONFIG), numbers(3, 4, 242)),
    }


@pytest.mark.parametrize("name", cases())
def test_a_loss_and_its_gradients_stay_on_the_device(name, monkeypatch):
    if DEVICE == "meta":  # which has no autocast to turn off
        monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    kind, network, batch = cases()[name]
    with torch.fx.experimental._config.patch(meta_nonzero_assume_all_nonzero=True):
        loss, _ = kind(network, 1, 0.01, 0, DEVICE)._forward(batch)
        loss.backward()
    assert {parameter.grad.device.type for parameter in network.parameters()} == {DEVICE}


@pytest.mark.parametrize("name", cases())
def test_a_step_in_bfloat16_has_the_loss_of_one_in_float32(name, monkeypatch):
    losses = []
    for reduced in (False, True):  # a CPU without bfloat16 emulates it
        monkeypatch.setattr("cr.nn.training.has_bfloat16", lambda reduced=reduced: reduced)
        torch.manual_seed(0)
        kind, network, batch = cases()[name]
        losses.append(kind(network, 1, 0.01, 0)._step(batch))
    assert losses[1] != losses[0]
    assert losses[1] == pytest.approx(losses[0], rel=0.02)


@pytest.mark.skipif(DEVICE == "cuda", reason="there is a GPU")
def test_a_missing_gpu_is_named():
    with pytest.raises(CrError, match="finds no GPU"):
        open_device("cuda")
