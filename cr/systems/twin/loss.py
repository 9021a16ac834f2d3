"""What the twin network is trained for."""

import math
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cr.dsp.features import FbankOptions
from cr.dsp.framing import Framing
from cr.dsp.level import FLOOR
from cr.dsp.stft import window
from cr.nn.losses import spectrum_error
from cr.systems.twin.batches import Batch
from cr.systems.twin.network import VOICE_SIZE, CleanSide, DamagedSide, Heads, pitch_octaves
from cr.systems.twin.spectra import WINDOW

SHARPNESS = 12.0  # of the softmax over affinities, and over voices
STRANGER = 0.4  # the cosine under which a voice is nobody's that the model knows
REMOVAL = 1.5  # removed speech costs so many times as much as leftover noise
COMPRESSION = 0.3


@cache
def _taper(length: int, device: torch.device) -> Tensor:
    return torch.tensor(window(WINDOW, length), device=device)


def heard_again(planes: Tensor, scale: Tensor, framing: Framing) -> Tensor:
    """The (batch, frames, bins, 2) spectra of the audio that `planes` give: changed frames need not fit together."""
    taper = _taper(framing.window, planes.device)
    frames = torch.fft.irfft(torch.view_as_complex(planes), framing.fft_size)[..., : framing.window] * (taper / scale)
    count, hop = frames.shape[1], framing.hop

    def overlap_add(frames: Tensor) -> Tensor:
        parts = F.pad(frames, (0, -framing.window % hop)).split(hop, -1)
        shifted = [F.pad(part, (0, 0, n, len(parts) - 1 - n)) for n, part in enumerate(parts)]
        return sum(shifted[1:], shifted[0]).flatten(1)

    audio = overlap_add(frames) / overlap_add(taper.square().expand(1, count, -1)).clamp(min=0.02)
    frames = audio.unfold(1, framing.window, hop)[:, :count] * (taper * scale)
    return torch.view_as_real(torch.fft.rfft(frames, framing.fft_size))


def _compressed(planes: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The magnitude to the power COMPRESSION, the power, and the real and imaginary parts."""
    real, imaginary = planes.unbind(-1)
    power = real * real + imaginary * imaginary + 1e-8
    return torch.exp(COMPRESSION / 2 * power.log()), power, real, imaginary


def magnitude_error(made: Tensor, wanted: Tensor) -> Tensor:
    """Per cell, between magnitudes to the power COMPRESSION."""
    excess = made - wanted
    return excess.square() + (REMOVAL - 1) * F.relu(-excess).square()


def audio_error(made: Tensor, wanted: Tensor, in_phase: Tensor) -> Tensor:
    """(batch,) between spectra as planes. Phase counts only where the (batch,) `in_phase` is 1."""
    (ours, our_power, a, b), (theirs, their_power, c, d) = _compressed(made), _compressed(wanted)
    phase = (ours * theirs * (1 - (a * c + b * d) * (our_power * their_power).rsqrt())).mean((1, 2))
    return magnitude_error(ours, theirs).mean((1, 2)) + 0.6 * in_phase * phase


def pitch_loss(logits: Tensor, hertz: Tensor, octaves: Tensor) -> Tensor:
    """Against (batch, frames) Hz, which are 0 if unvoiced and -1 if unknown. `octaves` are those of the logits."""
    near = torch.softmax(-0.5 * ((octaves - hertz.clamp(min=1).log2()[..., None]) / 0.02) ** 2, -1)
    voiced, unvoiced = (test.float()[..., None] for test in (hertz > 0, hertz == 0))
    return F.cross_entropy(logits.flatten(0, 1), torch.cat([near * voiced, unvoiced], -1).flatten(0, 1))


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """The mean over the targets that are not -1, of which there may be none."""
    return F.cross_entropy(logits, targets, ignore_index=-1, reduction="sum") / (targets >= 0).sum().clamp(min=1)


def _binary(logits: Tensor, targets: Tensor) -> Tensor:
    """Of (batch, frames, 1) logits and (batch, 1, 1) targets, of which those that are -1 count for nothing."""
    return F.binary_cross_entropy_with_logits(logits, targets.expand_as(logits), (targets >= 0).float())


class Twin(nn.Module):
    """Both sides, with a row of `voices` for each talker at each speed, and a layer that predicts any labels."""

    octaves: Tensor

    def __init__(self, options: FbankOptions, channels: int, voices: int, labels: int) -> None:
        super().__init__()
        self.framing = options.framing
        self.damaged, self.clean = DamagedSide(options, channels), CleanSide(options.num_mel_bins, channels // 2)
        self.voices = nn.Parameter(0.1 * torch.randn(voices, VOICE_SIZE))
        self.label = nn.Linear(channels, labels) if labels else None
        self.register_buffer("octaves", pitch_octaves(), persistent=False)

    def _voice_loss(self, heads: Heads, batch: Batch) -> Tensor:
        """The last class is that of strangers."""
        likeness = F.normalize(heads.voice.mean(1), dim=-1) @ F.normalize(self.voices, dim=-1).T
        return _cross_entropy(SHARPNESS * F.pad(likeness, (0, 1), value=STRANGER), batch.voice)

    def forward(self, tensors: list[Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss of a Batch, and figures for the log."""
        batch = Batch(*tensors)
        heads = Heads(*(head.float() for head in self.damaged(batch.damaged)))
        half = (len(batch.clean) + 1) // 2  # these crops' frames compete; the rest of the batch trains the other heads
        keys = self.clean(batch.clean[:half]).float()
        labels = self.label(heads.hidden).float() if self.label else None
        with torch.autocast(keys.device.type, enabled=False):
            errors = audio_error(heard_again(heads.filtered, batch.scale, self.framing), batch.target, batch.in_phase)
            power = batch.target[..., 0].square() + batch.target[..., 1].square()
            mel = torch.log(power @ self.damaged.filters + math.exp(FLOOR))
            affinity = SHARPNESS * heads.query[:half].flatten(0, 1) @ keys.flatten(0, 1).T
            spoken = (batch.voice[:half, None] >= 0).expand(-1, keys.shape[1]).flatten()
            partner = torch.arange(len(affinity), device=keys.device).masked_fill(~spoken, -1)
            terms = {
                "filter": (250, errors.mean()),
                "contrast": (0.15, _cross_entropy(affinity, partner)),
                "mel": (0.8, spectrum_error(heads.mel, mel).mean()),
                "doubt": (0.05, F.mse_loss(heads.doubt, (heads.mel - mel).abs().detach())),
                "pitch": (0.15, pitch_loss(heads.pitch, batch.pitch, self.octaves)),
                "clean": (0.3, _binary(heads.clean, batch.intact)),
                "room": (0.2, _binary(heads.room, batch.room)),
                "voice": (0.12, self._voice_loss(heads, batch)),
            }
            if labels is not None:
                terms["label"] = (1.5, _cross_entropy(labels.flatten(0, 1), batch.label.flatten()))
            losses = {name: weight * value for name, (weight, value) in terms.items()}
        return torch.stack(list(losses.values())).sum(), losses
