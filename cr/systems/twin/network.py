"""The twin network. Its damaged side filters the input and asks for units; its clean side gives each unit a key."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cr.dsp.features import FbankOptions, mel_filters
from cr.dsp.level import FLOOR
from cr.dsp.pitch import HIGHEST, LOWEST
from cr.nn.layers import Convolution, SpectrumHead, Trunk, stack
from cr.systems.twin.spectra import BIN_FLOOR

KEY_SIZE, VOICE_SIZE = 64, 32
PITCH_BINS = 144  # and one more for unvoiced frames
CENTRE, SPREAD = -4.5, 2.5  # nats, of log powers relative to the level
MOST_GAIN = 2.0
REACH = 30  # frames either way over which a bin's usual power is found


class Heads(NamedTuple):
    """Each is (batch, frames, ...)."""

    filtered: Tensor  # (bins, 2) the filtered spectrum
    query: Tensor  # (KEY_SIZE,) of unit length
    mel: Tensor  # (bands,) the clean speech's log-mel, relative to the input's level
    doubt: Tensor  # (bands,) the error in nats that `mel` is expected to have
    pitch: Tensor  # (PITCH_BINS + 1,) logits
    clean: Tensor  # (1,) the logit of the input being undamaged speech
    voice: Tensor  # (VOICE_SIZE,) whose mean over a stretch tells who speaks
    room: Tensor  # (1,) the logit of the speech having passed through a room
    hidden: Tensor  # (channels,)


def pitch_octaves() -> Tensor:
    return torch.linspace(math.log2(LOWEST), math.log2(HIGHEST), PITCH_BINS)


def standardise(log_power: Tensor) -> Tensor:
    return (log_power - CENTRE) / SPREAD


def _combs(options: FbankOptions) -> Tensor:
    """(PITCH_BINS + 1, bins) for each pitch, 1 on its harmonics and -1 between. High harmonics' places are unsure."""
    size = options.framing.fft_size
    harmonic = torch.arange(size // 2 + 1) * (options.sample_frequency / size) / 2 ** pitch_octaves()[:, None]
    combs = torch.cos(2 * math.pi * harmonic.clamp(min=0.5)) * torch.exp(-((harmonic / 30) ** 2))
    return F.pad(combs, (0, 0, 0, 1))


def _running_mean(values: Tensor) -> Tensor:
    """Of (batch, frames, bins), over the frames within REACH of each."""

    def total(values: Tensor) -> Tensor:
        sums = F.pad(values, (0, 0, REACH + 1, REACH)).cumsum(1)
        return sums[:, 2 * REACH + 1 :] - sums[:, : -2 * REACH - 1]

    return total(values) / total(torch.ones_like(values[:1, :, :1]))


class BinFilter(nn.Module):
    """Filters each bin by what lies around it, with the same few weights at every frequency.

    The trunk is too narrow to carry each harmonic. It says how much speech to expect, and this finds where that lies.
    Each bin gets a gain, and a share of the bins on either side, which reshapes the frame in time and corrects phase.
    """

    def __init__(self, channels: int, bins: int) -> None:
        super().__init__()
        self.maps = nn.Linear(channels, 2 * bins)
        self.near, self.taps = nn.Conv2d(4, 8, 3, padding=1), nn.Conv2d(8, 3, 3, padding=1)
        for parameter in self.taps.parameters():
            nn.init.zeros_(parameter)

    def forward(self, parts: Sequence[Tensor], features: Tensor, hidden: Tensor, comb: Tensor) -> Tensor:
        """`parts` are the real and the imaginary (batch, frames, bins) spectra."""
        logit, threshold = self.maps(hidden).float().chunk(2, -1)
        layers = [logit, features, features - threshold, 2 * comb]
        # PyTorch convolves fastest with the channels last in memory, and ONNX Runtime with them first.
        maps = torch.stack(layers, -1).permute(0, 3, 1, 2) if self.training else torch.stack(layers, 1)
        own, lower, upper = self.taps(F.gelu(self.near(maps))).float().unbind(1)
        gain = MOST_GAIN * torch.sigmoid(logit + own)
        sides = ((part, F.pad(0.3 * part, (1, 1))) for part in parts)
        return torch.stack([gain * (part + lower * p[..., :-2] + upper * p[..., 2:]) for part, p in sides], -1)


class View(NamedTuple):
    """What a filter makes of its input before its trunk. Each is (batch, frames, ...)."""

    real: Tensor  # (bins,)
    imaginary: Tensor
    features: Tensor  # (bins,) standardised log powers
    bands: Tensor  # (bands,) the same in mel bands
    salience: Tensor  # (PITCH_BINS + 1,) how well each pitch fits the peaks
    inputs: Tensor  # of the trunk


class Filter(nn.Module):
    """What the damaged side and the separator share: the way into the trunk, and from there to a filtered spectrum."""

    filters: Tensor
    combs: Tensor
    sieves: Tensor

    def __init__(self, options: FbankOptions, channels: int) -> None:
        super().__init__()
        combs = _combs(options)
        self.register_buffer("filters", torch.tensor(mel_filters(options)), persistent=False)
        self.register_buffer("combs", combs, persistent=False)
        self.register_buffer(
            "sieves", (combs - F.avg_pool1d(combs, 9, 1, 4, count_include_pad=False)).T, persistent=False
        )
        bins, bands = self.filters.shape
        self.trunk, self.filter = Trunk(bins + PITCH_BINS // 2 + bands, channels), BinFilter(channels, bins)
        self.pitch, self.trust = nn.Linear(channels, PITCH_BINS + 1), nn.Parameter(torch.full((PITCH_BINS + 1,), 0.15))

    def view(self, planes: Tensor) -> View:
        """Of (batch, frames, bins, 2) spectra relative to their level."""
        real, imaginary = planes.permute(3, 0, 1, 2).contiguous().unbind()
        power = real.square() + imaginary.square() + BIN_FLOOR
        features, bands = standardise(power.log()), standardise(torch.log(power @ self.filters + math.exp(FLOOR)))
        root = torch.exp(0.5 * features)
        salience = (root / root.mean(-1, keepdim=True)) @ self.sieves
        contrast = features - _running_mean(features)  # the same whatever the microphone and the steady noise
        inputs = torch.cat([1.6 * contrast, bands - 0.5, 0.1 * salience[..., :-1:2]], -1)
        return View(real, imaginary, features, bands, salience, inputs)

    def filtered(self, view: View, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """The (batch, frames, bins, 2) filtered spectra, and the logits of the pitch."""
        pitch = self.pitch(hidden) + self.trust * view.salience
        return self.filter(view[:2], view.features, hidden, (torch.softmax(pitch, -1) @ self.combs).float()), pitch


class DamagedSide(Filter):
    def __init__(self, options: FbankOptions, channels: int) -> None:
        super().__init__(options, channels)
        bands = options.num_mel_bins
        self.spectrum, self.doubt = SpectrumHead(channels, bands), nn.Linear(channels, bands)
        self.query, self.state = nn.Linear(channels, KEY_SIZE), nn.Linear(channels * 3 // 2, VOICE_SIZE + 2)

    def forward(self, planes: Tensor) -> Heads:
        """From (batch, frames, bins, 2) spectra relative to their level. The number of frames must be even."""
        view = self.view(planes)
        hidden, context = self.trunk(view.inputs)
        filtered, pitch = self.filtered(view, hidden)
        mel, doubt = self.spectrum(hidden, view.bands) * SPREAD + CENTRE, F.softplus(self.doubt(hidden))
        state = self.state(context).repeat(1, 1, 2).reshape(hidden.shape[0], -1, VOICE_SIZE + 2)
        query = F.normalize(self.query(hidden), dim=-1)
        return Heads(filtered, query, mel, doubt, pitch, state[..., :1], state[..., 1:-1], state[..., -1:], hidden)


class CleanSide(nn.Module):
    """Takes (batch, frames, bands) log-mel relative to its level. It sees 11 frames, the paper's chunk."""

    def __init__(self, bands: int, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Convolution(bands, channels), stack(channels, 1, 3), nn.LayerNorm(channels), nn.Linear(channels, KEY_SIZE)
        )

    def forward(self, mel: Tensor) -> Tensor:
        return F.normalize(self.layers(standardise(mel)), dim=-1)
