import numpy as np
import pytest
import torch

from cr.errors import CrError
from cr.nn.training import Trainer
from cr.systems.baselines.batches import ABSENT, DAMAGED, FILTERED, Examples, Sampler
from cr.systems.baselines.examples import COPY
from cr.systems.baselines.networks import BaselineLoss, Mapping

BANDS, LENGTH = 12, 40


def examples(kinds):
    """Copy n is clean sentence n, louder by a gain. Labels are the frames' indices, modulo 7."""
    clean = np.random.default_rng(0).normal(10, 2, (len(kinds) * LENGTH, BANDS)).astype(np.float32)
    copies = [(n * LENGTH, LENGTH, n * LENGTH, 1.5, kind, kind, 1, n == 0) for n, kind in enumerate(kinds)]
    level = np.full(len(clean), 12, np.float32)
    clean[:, 0] = 10 + np.arange(len(clean)) / 100  # tells each frame's place
    return Examples(clean + 1.5, level, clean, level, np.array(copies, COPY), np.ones(BANDS))


def trainer(steps, rate=0.01):
    torch.manual_seed(0)
    return Trainer(BaselineLoss(Mapping(torch.zeros(BANDS), 16)), steps, rate, 0)


def test_crops_stay_aligned_across_cuts_and_leave_out_what_is_held_out():
    batch = Sampler(examples([DAMAGED] * 4), 30, 24).draw(np.random.default_rng(0))
    np.testing.assert_allclose(batch.inputs, batch.target, atol=1e-4)
    assert not np.allclose(np.diff(batch.target[..., 0]), 0.01, atol=1e-3)  # some crops go on elsewhere
    marked = examples([DAMAGED] * 4)
    marked.clean[:LENGTH] = np.nan
    assert np.isfinite(Sampler(marked, 30, 24).draw(np.random.default_rng(0)).target).all()


def test_fresh_noise_changes_the_input_and_its_kind():
    batch = Sampler(examples([FILTERED, FILTERED, ABSENT]), 40, 24).draw(np.random.default_rng(0))
    kinds, differs = batch.kind[:, 0], np.abs(batch.inputs - batch.target).mean((1, 2)) > 1e-3
    assert set(kinds) == {FILTERED, DAMAGED, ABSENT}
    np.testing.assert_array_equal(differs, kinds != FILTERED)


def test_training_learns_and_resumes_exactly():
    draw, unbroken, resumed = Sampler(examples([DAMAGED] * 4), 4, 16).draw, trainer(160), trainer(160)
    batches = [draw(np.random.default_rng(0))]
    before = unbroken.evaluate(batches)["loss"]
    states = [{name: tensor.clone() for name, tensor in unbroken.state().items()} for _ in unbroken.run(draw, draw)]
    assert unbroken.evaluate(batches)["loss"] < 0.5 * before
    resumed.resume(states[0])
    assert 0 < resumed.done < 160
    list(resumed.run(draw, draw))
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), rtol=0, atol=0)


def test_training_that_diverges_raises_before_a_checkpoint_can_be_saved():
    draw = Sampler(examples([DAMAGED] * 4), 4, 16).draw
    with pytest.raises(CrError, match="diverged"):
        next(trainer(10, 50).run(draw, draw))
