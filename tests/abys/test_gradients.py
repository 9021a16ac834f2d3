"""Every gradient against central differences."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from cr.abys.options import AbysOptions
from cr.abys.prior import GuidedCost, RecogniserCost
from cr.abys.spectrum import SpectralCost, analyse
from cr.abys.torch_model import TorchModel
from cr.asr.frontend import Frontend
from cr.asr.gmm import Gmm
from cr.asr.lattice import generate_lattice
from cr.asr.recogniser import MFCC
from cr.dsp.features import lifter
from cr.io.archive import open_archive
from cr.io.datadir import DataDir
from cr.pipeline.abys import Task, load_prior


@pytest.fixture(scope="module")
def prior(work):
    prior = load_prior(work / "ali")[0]
    gmm = prior.model
    return replace(prior, model=Gmm(*(array.astype(float) for array in (gmm.weights, gmm.means, gmm.variances))))


@pytest.fixture(scope="module")
def observation(work, prior):
    task = Task(prior, DataDir.load(work / "noisy"), open_archive(work / "masks.scp"))
    return task.observe("s1_000-0dB")[1]


@pytest.fixture(scope="module")
def cepstra(observation):
    clean = analyse(observation.masked(AbysOptions()), MFCC)
    return clean + np.random.default_rng(0).standard_normal(clean.shape)


@pytest.fixture(scope="module")
def lattice(prior, cepstra):
    lattice = generate_lattice(prior.graph, 0.01 * prior.loglikes(cepstra * lifter(MFCC)), 30)
    assert len(lattice.pdfs) > 1.5 * len(cepstra)
    return lattice


def check(cost, point):
    gradient = cost(point)[1]
    for direction in np.random.default_rng(1).standard_normal((4, *point.shape)):
        slope = (cost(point + 1e-6 * direction)[0] - cost(point - 1e-6 * direction)[0]) / 2e-6
        assert np.vdot(gradient, direction) == pytest.approx(slope, rel=1e-4)


@pytest.mark.parametrize("axis", ["mel", "linear"])
@pytest.mark.parametrize(("target", "bound"), [("noisy", 0), ("masked", 2)])
def test_spectral_cost(observation, cepstra, axis, target, bound):
    check(SpectralCost(observation, MFCC, AbysOptions(axis=axis, target=target, bound=bound)), cepstra)


@pytest.mark.parametrize("axis", ["mel", "linear"])
def test_spectral_cost_with_doubts(observation, cepstra, axis):
    doubt = np.random.default_rng(3).uniform(0, 3, observation.mask.shape)
    check(SpectralCost(replace(observation, doubt=doubt), MFCC, AbysOptions(axis=axis)), cepstra)


def test_guided_cost(prior, lattice, cepstra):
    check(GuidedCost(prior, lattice, 0.01 * prior.loglikes(cepstra * lifter(MFCC))), cepstra)


def test_recogniser_cost(prior, lattice, cepstra):
    check(RecogniserCost(prior, lattice, 0.01), cepstra)


@pytest.mark.parametrize(("means", "variances"), [(False, False), (True, False), (True, True)])
def test_recogniser_cost_with_speaker_cmvn_and_an_affine_transform(prior, lattice, cepstra, means, variances):
    matrix = 0.01 * np.random.default_rng(2).standard_normal((39, 6 * 13 + 1))
    frontend = Frontend(matrix, 3, 2, means, variances, norm_first=True, per_speaker=True)
    check(RecogniserCost(replace(prior, frontend=frontend), lattice, 0.01, frontend.statistics(cepstra[::2])), cepstra)


def test_recogniser_cost_with_a_network(prior, lattice, cepstra):
    torch.manual_seed(0)
    layers = torch.nn.Linear(39, 16), torch.nn.Tanh(), torch.nn.Linear(16, prior.graph.num_pdfs), torch.nn.LogSoftmax(1)
    model = TorchModel(torch.nn.Sequential(*layers).double(), torch.float64)
    check(RecogniserCost(replace(prior, model=model), lattice, 0.5), cepstra)
