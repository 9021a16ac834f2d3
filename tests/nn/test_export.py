import numpy as np
import pytest
import torch
from torch import nn

from cr.errors import CrError
from cr.nn.export import EVEN_FRAMES, export_graph, export_weights
from cr.nn.layers import Residual, Standardise
from cr.nn.runtime import Network, load_weights


class TwoInputs(nn.Module):
    """Has a buffer, weights that start equal, a layer that it never uses, and frames taken in pairs."""

    def __init__(self):
        super().__init__()
        self.standardise, self.unused = Standardise(torch.zeros(64)), nn.Linear(2, 2)
        self.layers = nn.Sequential(Residual(64, 2), nn.LayerNorm(64))

    def forward(self, first, second):
        hidden = self.layers(self.standardise(first))
        return hidden * second, hidden.reshape(1, -1, 128).flip(2).reshape(1, -1, 64)


def exported_graph(coarse=None):
    examples = {"first": torch.zeros(1, 8, 64), "second": torch.zeros(1, 8, 1)}
    return export_graph(TwoInputs(), examples, ["product", "pairs"], EVEN_FRAMES, coarse)


@pytest.fixture(scope="module")
def graph():
    return exported_graph()


@pytest.fixture(scope="module")
def coarse_graph():
    return exported_graph("layers")


@pytest.mark.parametrize(("frames", "half", "tolerance"), [(2, False, 1e-4), (50, False, 1e-4), (50, True, 1e-2)])
def test_a_graph_runs_with_other_weights_than_it_was_exported_with(graph, frames, half, tolerance):
    torch.manual_seed(0)
    network, inputs = TwoInputs(), (torch.randn(1, frames, 64), torch.randn(1, frames, 1))
    for tensor in network.state_dict().values():
        tensor.normal_()
    exported = Network(graph, load_weights(export_weights(nn.ModuleDict({"side": network}), half), "side."))
    for ours, theirs in zip(exported(*(x[0].numpy() for x in inputs)), network(*inputs), strict=True):
        np.testing.assert_allclose(ours, theirs[0].detach(), atol=tolerance)
    assert [len(output) for output in exported(*(x[0, 1:].numpy() for x in inputs))] == [frames - 1] * 2


def test_a_graph_holds_neither_weights_nor_paths(graph):
    assert len(graph) < len(export_weights(TwoInputs(), half=True)) / 4
    assert b".py" not in graph


def test_weights_that_overflow_are_refused():
    network = nn.Linear(2, 2)
    nn.init.constant_(network.weight, 1e6)
    with pytest.raises(CrError, match="diverged"):
        export_weights(network, half=True)


@pytest.mark.parametrize("scale", [0, 1e-3, 1, 300])
def test_eight_bit_layers_come_close_to_the_exact_ones(coarse_graph, scale):
    torch.manual_seed(0)
    network, inputs = TwoInputs(), (torch.randn(1, 50, 64), torch.ones(1, 50, 1))
    network.layers[0].layers[3].weight.data *= scale * torch.logspace(0, -2, 64)[:, None]
    ours = Network(coarse_graph, load_weights(export_weights(network)))(*(x[0].numpy() for x in inputs))[0]
    theirs = network(*inputs)[0][0].detach().numpy()
    error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    assert error < 0.02
    assert error > 1e-4 or scale < 1
