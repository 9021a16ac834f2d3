"""A small neural acoustic model, which learns the pdfs of a GMM from damaged copies of clean speech."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from scipy.ndimage import gaussian_filter, shift
from scipy.special import expit
from torch import Tensor, nn

from cr.abys.prior import Prior
from cr.dsp.features import MfccOptions, dct_matrix, lifter
from cr.nn.layers import Convolution, stack
from cr.nn.training import Trainer

CHANNELS, DILATIONS = 160, (1, 2, 4, 6)
BATCH, CROP, LEARNING_RATE = 16, 96, 4e-3
FEWEST_COPIES, MOST_COPIES = 3, 6  # of each utterance, each with its own errors
ERROR_SPREAD, FILLING = 2.0, 0.4  # of a hidden band: its error in nats, and how far it is drawn towards the noise
MOST_SHIFT = 0.5  # mel bands by which the spectrum moves, as if for another talker


class AcousticNetwork(nn.Module):
    """From (frames, dimensions) features to (frames, pdfs) log posteriors less log priors."""

    log_priors: Tensor

    def __init__(self, dimensions: int, pdfs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Convolution(dimensions, CHANNELS),
            stack(CHANNELS, *DILATIONS),
            nn.LayerNorm(CHANNELS),
            nn.Linear(CHANNELS, pdfs),
        )
        self.register_buffer("log_priors", torch.zeros(pdfs))

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(features[None])[0].log_softmax(-1) - self.log_priors


class _Loss(nn.Module):
    def __init__(self, network: AcousticNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, tensors: list[Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        logits, pdfs = self.network.layers(tensors[0]).flatten(0, 1).float(), tensors[1].flatten()
        return F.cross_entropy(logits, pdfs), {}


def with_errors(mfcc: np.ndarray, features: MfccOptions, rng: np.random.Generator) -> np.ndarray:
    """(frames, cepstra) MFCCs as a mask might leave them: wrong wherever an imagined noise would hide the speech."""

    def field(frames: float, bands: float) -> np.ndarray:
        values = gaussian_filter(rng.standard_normal(levels.shape), (frames, bands))
        return values / values.std()

    dct, lift = dct_matrix(features), lifter(features)
    levels = shift((mfcc / lift) @ dct.T, (0, rng.uniform(-MOST_SHIFT, MOST_SHIFT)), order=1, mode="nearest")
    noise = np.quantile(levels, rng.uniform(0, 0.8), axis=0) + rng.uniform(0, 2) * field(10, 4)
    errors = FILLING * (noise - levels) + ERROR_SPREAD * rng.uniform(0.3, 1) * field(2.5, 2)
    return (levels + expit(noise - levels) * errors) @ dct * lift


def useful_copies(frames: int, steps: int) -> int:
    """How many damaged copies of so many frames training would read."""
    return min(max(steps * BATCH * CROP // frames, FEWEST_COPIES), MOST_COPIES)


def train_network(
    prior: Prior, copies: Sequence[np.ndarray], speakers: Sequence[str], pdfs: Sequence[np.ndarray], steps: int
) -> AcousticNetwork:
    """From each utterance's (copies, frames, cepstra) MFCCs, speaker and (frames,) pdfs.

    The result takes the features of the prior.
    """
    parts = (prior.frontend.apply_all(mfccs, speakers) for mfccs in zip(*copies, strict=True))
    inputs = np.concatenate([np.concatenate([*part], dtype=np.float32) for part in parts])
    labels = np.concatenate([*pdfs] * len(copies[0]), dtype=np.int64)

    def draw(rng: np.random.Generator, step: int) -> list[np.ndarray]:
        rows = (rng.integers(len(labels), size=(BATCH, 1)) + np.arange(CROP)) % len(labels)
        return [inputs[rows], labels[rows]]

    torch.manual_seed(0)
    counts = np.bincount(labels, minlength=prior.model.loglikes(inputs[:1]).shape[1]) + 1
    network = AcousticNetwork(inputs.shape[1], len(counts))
    network.log_priors.copy_(torch.tensor(np.log(counts / counts.sum())))
    for _ in Trainer(_Loss(network), steps, LEARNING_RATE, 0).run(draw, draw):
        pass
    return network.eval().requires_grad_(False)
