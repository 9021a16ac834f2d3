"""Without a GPU, PyTorch's `meta` device stands in: it too refuses to mix its tensors with the CPU's."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch

from cr.errors import CrError
from cr.nn.device import DeviceNetwork, open_device
from cr.nn.feeding import Batches, repeated
from cr.nn.optimiser import root_by_eigenvalues, root_by_products
from cr.nn.training import AdaGradTrainer, Trainer
from cr.systems.baselines.batches import Batch
from cr.systems.baselines.networks import BaselineLoss, Mapping, Mask
from cr.systems.paper.network import Paired
from cr.systems.paper.options import PairedOptions
from cr.systems.twin import batches
from cr.systems.twin.fusion import refiner_width
from cr.systems.twin.loss import Twin
from cr.systems.twin.refiner import Refiner, RefinerLoss
from cr.systems.twin.separator import SeparatorLoss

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
    overlap = [planes[0], 1 + numbers(2, 8, 1), planes, 100 + numbers(2, 2, 8), numbers(2, 2, 8).round()]
    overlap += [numbers(2, 2, 8, 257), np.eye(2, dtype=int), np.eye(2, dtype=np.float32)]
    sizes = numbers(2, 8, refiner_width(CONFIG)), *numbers(3, 2, 8, 257)
    return {
        "twin": (Trainer, Twin(CONFIG, 8, 2, 3), spectra),
        "separator": (Trainer, SeparatorLoss(CONFIG, 8, 2), overlap),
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
        loss, _ = network(kind(network, 1, 0.01, 0, DEVICE)._tensors(batch))
        loss.backward()
    assert {parameter.grad.device.type for parameter in network.parameters()} == {DEVICE}


@pytest.mark.parametrize("name", cases())
def test_a_step_in_bfloat16_has_the_loss_of_one_in_float32(name, monkeypatch):
    losses = []
    for reduced in (False, True):  # a CPU without bfloat16 emulates it
        monkeypatch.setattr("cr.nn.training.has_bfloat16", lambda _, reduced=reduced: reduced)
        torch.manual_seed(0)
        kind, network, batch = cases()[name]
        trainer = kind(network, 1, 0.01, 0)
        losses.append(trainer._learn(trainer._tensors(batch)).item())
    assert losses[1] != losses[0]
    assert losses[1] == pytest.approx(losses[0], rel=0.02)


@pytest.mark.parametrize("rank", [0, 1, 20, 200])
def test_the_two_ways_to_whiten_agree(rank):
    updates = torch.randn(3, 40, rank, generator=torch.manual_seed(rank)) * torch.logspace(0, -3, 40)[:, None]
    grams = updates @ updates.mT
    grams /= torch.linalg.matrix_norm(grams, keepdim=True) + 1e-30
    slow, quick = root_by_eigenvalues(grams.double()), root_by_products(grams)
    assert (slow - quick).norm() < 0.02 * slow.norm()


def test_processes_draw_the_batches_that_a_thread_does():
    batches, steps = Batches(lambda rng, step: [rng.random(3), np.array(step)], seed=5), range(2, 9)
    pairs = zip(batches.by_thread(steps), batches.by_processes(steps, 3), strict=True)
    assert all(np.array_equal(a, b) for ours, theirs in pairs for a, b in zip(ours, theirs, strict=True))


def test_a_repeated_batch_is_one_that_has_come():
    served = list(repeated(range(50), 3, np.random.default_rng(0)))
    assert served[::3] == list(range(50))
    assert all(batch <= step // 3 for step, batch in enumerate(served))
    assert len(set(served[1::3])) > 15


@pytest.mark.skipif(DEVICE != "cuda", reason="there is no GPU")
@pytest.mark.parametrize("name", ["twin", "separator", "mask", "mapping", "refiner"])
def test_a_gpu_learns_as_the_cpu_does(name):
    """Past the first steps, the GPU replays a recording of one."""
    falls = []
    for device in ("cpu", "cuda"):
        torch.manual_seed(0)
        kind, network, batch = cases()[name]
        trainer, draw = kind(network, 30, 0.01, 0, device), lambda *_, batch=batch: batch
        before = trainer.evaluate([batch])["loss"]
        list(trainer.run(draw, draw))
        falls.append(before - trainer.evaluate([batch])["loss"])
    assert falls[0] > 0
    assert falls[1] == pytest.approx(falls[0], rel=0.1)


@pytest.mark.skipif(DEVICE != "cuda", reason="there is no GPU")
def test_a_gpu_runs_a_network_as_the_cpu_does():
    side, planes = Twin(CONFIG, 8, 2, 3).damaged, numbers(21, 257, 2)
    for ours, theirs in zip(DeviceNetwork(side, "cpu")(planes), DeviceNetwork(side, "cuda")(planes), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


@pytest.mark.skipif(DEVICE == "cuda", reason="there is a GPU")
def test_a_missing_gpu_is_named():
    with pytest.raises(CrError, match="finds no GPU"):
        open_device("cuda")
