"""Rivals with the twin's trunk, data and budget, but no dictionary."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cr.nn.layers import SpectrumHead, Standardise, Trunk
from cr.nn.losses import spectrum_error
from cr.systems.baselines.batches import ABSENT


def at_most_where_absent(target: Tensor, predicted: Tensor, kind: Tensor) -> Tensor:
    """The target, lowered so that where the talker is absent any quieter prediction is as good."""
    return torch.where((kind >= ABSENT)[..., None], torch.minimum(target, predicted.detach()), target)


class Mask(nn.Module):
    """Estimates the ideal ratio mask of each mel band, as a gain on magnitudes."""

    def __init__(self, mean: Tensor, channels: int) -> None:
        super().__init__()
        self.standardise, self.trunk = Standardise(mean), Trunk(len(mean), channels)
        self.output = nn.Linear(channels, len(mean))

    def forward(self, log_mel: Tensor) -> Tensor:
        return torch.sigmoid(self.output(self.trunk(self.standardise(log_mel))[0]).float())

    def loss(self, inputs: Tensor, target: Tensor, kind: Tensor) -> Tensor:
        """The error of the mask, and of the spectrum that it leaves."""
        mask, reachable = self(inputs), torch.minimum(target, inputs)
        masked = inputs + 2 * torch.log(mask + 1e-3)
        ideal = torch.exp(0.5 * (reachable - inputs))
        return (
            10 * F.mse_loss(mask, ideal) + spectrum_error(masked, at_most_where_absent(reachable, masked, kind)).mean()
        )


class Mapping(nn.Module):
    """Maps damaged to clean relative log-mel."""

    def __init__(self, mean: Tensor, channels: int) -> None:
        super().__init__()
        self.standardise, self.trunk = Standardise(mean), Trunk(len(mean), channels)
        self.output = SpectrumHead(channels, len(mean))

    def forward(self, log_mel: Tensor) -> Tensor:
        features = self.standardise(log_mel)
        return self.standardise.inverse(self.output(self.trunk(features)[0], features))

    def loss(self, inputs: Tensor, target: Tensor, kind: Tensor) -> Tensor:
        mel = self(inputs)
        return spectrum_error(mel, at_most_where_absent(target, mel, kind)).mean()


class BaselineLoss(nn.Module):
    def __init__(self, network: Mask | Mapping) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: list[Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        return self.network.loss(*batch), {}
