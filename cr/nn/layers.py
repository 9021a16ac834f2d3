"""Building blocks of the networks. All take and return (batch, ..., frames, channels)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Convolution(nn.Linear):
    """Over three frames, as one matrix product, which a CPU does faster than a convolution."""

    def __init__(self, inputs: int, outputs: int, dilation: int = 1) -> None:
        super().__init__(3 * inputs, outputs)
        self.dilation = dilation

    def forward(self, input: Tensor) -> Tensor:
        reach = self.dilation
        padded = F.pad(input, (0, 0, reach, reach))
        return super().forward(torch.cat([padded[..., : -2 * reach, :], input, padded[..., 2 * reach :, :]], -1))


class Residual(nn.Module):
    def __init__(self, channels: int, dilation: int = 1) -> None:
        super().__init__()
        inner = channels * 3 // 4
        self.layers = nn.Sequential(
            nn.LayerNorm(channels), Convolution(channels, inner, dilation), nn.GELU(), nn.Linear(inner, channels)
        )

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + self.layers(hidden)


def stack(channels: int, *dilations: int) -> nn.Sequential:
    return nn.Sequential(*(Residual(channels, dilation) for dilation in dilations))


class Trunk(nn.Module):
    """A U-net in time that sees 0.8 s either way at a 16 ms hop. The number of frames must be even."""

    def __init__(self, bands: int, channels: int) -> None:
        super().__init__()
        wide = channels * 3 // 2
        self.early = nn.Sequential(Convolution(bands, channels), Residual(channels))
        self.slow = nn.Sequential(nn.Linear(2 * channels, wide), stack(wide, 1, 2, 4, 8, 4, 2, 1), nn.LayerNorm(wide))
        self.up = nn.Linear(wide, 2 * channels)
        self.late = nn.Sequential(stack(channels, 1, 1), nn.LayerNorm(channels))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Detail (batch, frames, channels), and context at half the rate (batch, frames / 2, 1.5 channels)."""
        early = self.early(features)
        batch, _, channels = early.shape
        context = self.slow(early.reshape(batch, -1, 2 * channels))
        return self.late(early + self.up(context).reshape(batch, -1, channels)), context


class Standardise(nn.Module):
    """Relative log-mel, centred on the talker's mean spectrum and scaled to about unit variance."""

    SPREAD = 2.5  # nats
    mean: Tensor

    def __init__(self, mean: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", mean.clone())

    def forward(self, log_mel: Tensor) -> Tensor:
        return (log_mel - self.mean) / self.SPREAD

    def inverse(self, values: Tensor) -> Tensor:
        return values * self.SPREAD + self.mean


class SpectrumHead(nn.Module):
    """Predicts clean log-mel: in each band, a learned share of the input plus a correction."""

    def __init__(self, channels: int, bands: int) -> None:
        super().__init__()
        self.output = nn.Linear(channels, 2 * bands)

    def forward(self, hidden: Tensor, features: Tensor) -> Tensor:
        share, correction = self.output(hidden).chunk(2, -1)
        return torch.sigmoid(share) * features + correction
