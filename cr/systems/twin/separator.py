"""The separator: the network that parts overlapping talkers, given a sample of each one's voice."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cr.dsp.features import FbankOptions
from cr.nn.layers import Convolution, stack
from cr.systems.twin.loss import SHARPNESS, audio_error, heard_again, pitch_loss
from cr.systems.twin.network import Filter, pitch_octaves, standardise
from cr.systems.twin.overlaps import Overlap

VOICE_SIZE, LINK_SIZE = 96, 64
LINKED = (1, 3, 5)  # the layers after which the talkers' streams compare what they have found
DEEPEST = 10**-2.8  # the error, relative to the mixture's power, under which nothing more is gained
ABSENT = 0.25  # the weight of a talker who is silent, whom it is easy to get nearly right


class VoiceEncoder(nn.Module):
    """From (batch, frames, bins) log powers of clean speech. The mean of its frames' outputs stands for the talker."""

    def __init__(self, bins: int, channels: int = 128) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Convolution(bins, channels), stack(channels, 1, 3), nn.LayerNorm(channels), nn.Linear(channels, VOICE_SIZE)
        )

    def forward(self, log_power: Tensor) -> Tensor:
        return self.layers(standardise(log_power))


class Link(nn.Module):
    """Tells each talker's stream of the strongest claims of all the streams, so that their masks are found jointly."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.claim = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, LINK_SIZE), nn.ReLU())
        self.answer = nn.Linear(2 * LINK_SIZE, channels)

    def forward(self, streams: Tensor, linked: Tensor) -> Tensor:
        """(batch, talkers, frames, channels). A stream whose (batch, talkers, 1, 1) `linked` is 0 is on its own."""
        claims = self.claim(streams)
        strongest = torch.maximum(claims, linked * (linked * claims).amax(1, keepdim=True))
        return streams + self.answer(torch.cat([claims, strongest - claims], -1))


class Separator(Filter):
    """The twin's filter with a stream for each talker, whose voice steers every layer of the trunk's middle."""

    def __init__(self, options: FbankOptions, channels: int) -> None:
        super().__init__(options, channels)
        wide = self.trunk.up.in_features
        self.steered = list(self.trunk.slow[1].children())
        self.steering = nn.Linear(VOICE_SIZE, 2 * wide * len(self.steered))
        self.links = nn.ModuleDict({str(layer): Link(wide) for layer in LINKED})
        self.speaks = nn.Linear(channels, 1)

    def _streams(self, inputs: Tensor, voices: Tensor, linked: Tensor) -> Tensor:
        """(batch, talkers, frames, channels)"""
        (down, _, norm), (batch, talkers, _) = self.trunk.slow, voices.shape
        early = self.trunk.early(inputs)
        steering = 0.3 * self.steering(F.layer_norm(voices, [VOICE_SIZE]))[:, :, None]
        scales, shifts = (half.chunk(len(self.steered), -1) for half in steering.chunk(2, -1))
        streams = down(early.reshape(batch, 1, -1, 2 * (channels := early.shape[-1])))
        for number, layer in enumerate(self.steered):
            streams = layer(streams * (1 + scales[number]) + shifts[number])
            if number in LINKED:
                streams = self.links[str(number)](streams, linked[..., None, None])
        return self.trunk.late(early[:, None] + self.trunk.up(norm(streams)).reshape(batch, talkers, -1, channels))

    def forward(self, planes: Tensor, voices: Tensor, linked: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From (batch, frames, bins, 2) spectra, (batch, talkers, VOICE_SIZE) voices and (batch, talkers) links.

        For each talker, it gives the spectra, the logit of speaking in each frame, and the logits of the pitch.
        """
        view = self.view(planes)
        hidden = self._streams(view.inputs, voices, linked)
        each = (one[:, None].expand(-1, voices.shape[1], -1, -1).flatten(0, 1) for one in view)
        filtered, pitch = self.filtered(type(view)(*each), hidden.flatten(0, 1))
        shape = hidden.shape[:2]
        return filtered.unflatten(0, shape), self.speaks(hidden)[..., 0], pitch.unflatten(0, shape)


class SeparatorLoss(nn.Module):
    """Each talker's error in dB, which parts them, and the twin's, which keeps what is faint.

    The encoder must also tell which of so many `voices` it hears, as it learns that slowly from the errors alone.
    """

    octaves: Tensor

    def __init__(self, options: FbankOptions, channels: int, voices: int) -> None:
        super().__init__()
        self.framing, self.separator = options.framing, Separator(options, channels)
        self.encoder = VoiceEncoder(options.framing.fft_size // 2 + 1)
        self.voices = nn.Parameter(0.1 * torch.randn(voices, VOICE_SIZE))
        self.register_buffer("octaves", pitch_octaves(), persistent=False)

    def forward(self, tensors: list[Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        batch = Overlap(*tensors)
        voices = self.encoder(batch.sample.float()).float().mean(2)
        filtered, speaks, pitch = (one.float() for one in self.separator(batch.mixture, voices, batch.linked))
        with torch.autocast(voices.device.type, enabled=False):
            scale, target = batch.scale.repeat_interleave(voices.shape[1], 0), batch.target.flatten(0, 1)
            made = heard_again(filtered.flatten(0, 1), scale, self.framing)
            whole = batch.mixture.square().sum((1, 2, 3))[:, None] + 1e-6
            decibels = 10 * torch.log10((made - target).square().sum((1, 2, 3)).view_as(batch.linked) / whole + DEEPEST)
            present = batch.speaks.amax(2)
            likeness = F.normalize(voices.flatten(0, 1), dim=-1) @ F.normalize(self.voices, dim=-1).T
            losses = {
                "voice": 0.15 * F.cross_entropy(SHARPNESS * likeness, batch.voice.flatten()),
                "decibels": 0.3 * ((decibels + 28) * (present + ABSENT * (1 - present))).mean(),
                "filter": 60 * audio_error(made, target, torch.ones_like(scale[:, 0, 0])).mean(),
                "pitch": 0.2 * pitch_loss(pitch.flatten(0, 1), batch.pitch.flatten(0, 1), self.octaves),
                "speaks": 0.5 * F.binary_cross_entropy_with_logits(speaks, batch.speaks),
            }
        return torch.stack(list(losses.values())).sum(), losses
