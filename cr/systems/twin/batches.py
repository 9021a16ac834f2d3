"""Training batches for the twin network, damaged as they are drawn."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from cr.degrade.conditions import Effect, Sources, damage
from cr.dsp.features import FbankOptions, fbank
from cr.dsp.level import relative, running_level
from cr.dsp.resample import change_speed, fit_length
from cr.nn.feeding import LANES
from cr.systems.twin.pairs import Pairs
from cr.systems.twin.spectra import hear
from cr.systems.twin.speech import Speech

LEAD = 24  # frames before a crop, whose echoes reach into it
CODECS = ("amr", "gsm", "opus", "mp3", "aac", "command")
ROOMS = ("room", "simulated_room")
PHASELESS = (*CODECS, *ROOMS)  # after these, the clean speech's phase cannot be recovered
GIVEN = 0.5  # the share of pieces that are taken from given damaged audio, if there is any
REUSE, RECENT = 3, 20  # a codec is slow, so its piece serves about 3 crops, within 20 batches of one lane


class Piece(NamedTuple):
    damaged: np.ndarray  # (samples,)
    target: np.ndarray  # (samples,) what restoration should give
    rows: np.ndarray  # (frames,) the frames of the Speech that it was made from
    pitch: np.ndarray  # (frames,) Hz; 0 if unvoiced, -1 if unknown
    label: np.ndarray  # (frames,)
    voice: int  # a talker at a speed; one past the last for a stranger; -1 for nobody
    in_phase: bool
    intact: bool
    room: bool | None  # None if unknown


class Batch(NamedTuple):
    """Arrays or tensors, each with a row for each crop."""

    damaged: Any  # (frames, bins, 2) spectra, relative to their level
    target: Any  # the same of the clean speech, relative to the same level
    scale: Any  # (frames, 1) the factor on both
    clean: Any  # (frames, bands) the clean speech's log-mel, relative to its own level
    pitch: Any  # (frames,)
    label: Any  # (frames,)
    voice: Any
    in_phase: Any
    intact: Any  # (1, 1)
    room: Any  # (1, 1), -1 if unknown


class Damager:
    """Draws pieces of speech, and damages them by a mixture of conditions."""

    def __init__(
        self,
        speech: Speech,
        sources: Sources,
        mixture: Mapping[str, tuple[float, Sequence[Effect]]],
        speeds: Sequence[float],
        pairs: Pairs,
    ) -> None:
        self.speech, self.sources, self.speeds, self.stranger = (
            speech,
            sources,
            speeds,
            len(speech.talkers) * len(speeds),
        )
        self.pairs = pairs
        shares, self.conditions = zip(*mixture.values(), strict=True)
        self.shares = np.array(shares) / sum(shares)
        self.coded = np.array([any(effect.name in CODECS for effect in effects) for effects in self.conditions])
        self.coded_share = float(self.shares[self.coded].sum())

    def _rows(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Frames of one talker. Half of the time they jump once, so that sentences cannot be learned by heart."""
        talkers = self.speech.talker
        start = rng.integers(len(talkers))
        first, end = (np.searchsorted(talkers, talkers[start], side) for side in ("left", "right"))
        steps = np.arange(count) + start - first
        if self.speech.label[start] >= 0 and rng.random() < 0.5:
            steps[rng.integers(count) :] += rng.integers(end - first)
        return first + steps % (end - first)

    def piece(self, frames: int, coded: bool, rng: np.random.Generator) -> Piece:
        """Under a condition with a codec, or under one without."""
        shares = self.shares * (self.coded == coded)
        effects, hop = self.conditions[rng.choice(len(shares), p=shares / shares.sum())], self.speech.audio.shape[1]
        speed = self.speeds[int(rng.integers(len(self.speeds)))]
        rows = self._rows(int(frames * speed) + 1, rng)
        clean = change_speed(self.speech.samples(rows), speed)
        made = damage(fit_length(clean, frames * hop), effects, self.sources, rng)
        rows = rows[((np.arange(frames) + 0.5) * speed).astype(int)]
        assert made.target is not None
        usual = {effect.name for effect in effects if effect.chance > 0.5}
        intact = made.kind == "clean" or made.kind == "foreign" and np.allclose(made.samples, made.target, atol=1e-6)
        piece = self._described(made.samples, made.target, rows, speed)._replace(
            in_phase=usual.isdisjoint(PHASELESS), intact=intact, room=not usual.isdisjoint(ROOMS)
        )
        if made.kind in ("absent", "foreign"):
            spoken = bool(made.target.any())
            piece.pitch[:], piece.label[:] = -spoken, -1
            return piece._replace(voice=self.stranger if spoken else -1)
        return piece

    def _described(self, damaged: np.ndarray, target: np.ndarray, rows: np.ndarray, speed: float) -> Piece:
        pitch, label = self.speech.pitch[rows] * np.float32(speed), self.speech.label[rows].astype(np.int64)
        voice = self.speech.talker[rows[0]] * len(self.speeds) + np.abs(np.subtract(self.speeds, speed)).argmin()
        return Piece(damaged, target, rows, pitch, label, int(voice), False, False, None)

    def given_piece(self, frames: int, rng: np.random.Generator) -> Piece | None:
        """A piece of the given damaged audio, as often as it is due."""
        if not self.pairs or rng.random() >= GIVEN:
            return None
        pair = self.pairs.draw(frames, rng)
        return self._described(pair.damaged, pair.target, pair.rows, pair.speed)

    def any_piece(self, frames: int, rng: np.random.Generator, least_coded: float = 0) -> Piece:
        """Codecs have at least that share, if the mixture has any."""
        share = self.coded_share and max(self.coded_share, least_coded)
        return self.given_piece(frames, rng) or self.piece(frames, rng.random() < share, rng)

    def sample(self) -> np.ndarray:
        """Some damaged audio, which differs if the rooms, the noises or the mixture do."""
        return np.array([self.any_piece(LEAD, np.random.default_rng(seed)).damaged for seed in range(16)])


class Sampler:
    def __init__(self, damager: Damager, options: FbankOptions, crops: int, frames: int, seed: int) -> None:
        self.damager, self.options, self.crops, self.frames, self.seed = damager, options, crops, frames, seed
        self.per_turn = crops * damager.coded_share / REUSE  # new coded pieces
        kept = math.ceil(self.per_turn * (RECENT + 3 * REUSE))
        self._coded = [lru_cache(kept)(partial(self._make_coded, lane)) for lane in range(LANES)]

    def _make_coded(self, lane: int, number: int) -> Piece:
        return self.damager.piece(self.frames + 3 * LEAD, True, np.random.default_rng([self.seed, number, 1, lane]))

    def _piece(self, step: int, rng: np.random.Generator) -> Piece:
        if given := self.damager.given_piece(self.frames + LEAD, rng):
            return given
        if rng.random() >= self.damager.coded_share:
            return self.damager.piece(self.frames + LEAD, False, rng)
        turn, lane = divmod(step, LANES)
        return self._coded[lane](int(self.per_turn * rng.uniform(max(0, turn - RECENT), turn + 2 * REUSE)))

    def _crop(self, piece: Piece, rng: np.random.Generator) -> Batch:
        damaged, framing = hear(piece.damaged, self.options), self.options.framing
        last = len(damaged.level) - self.frames
        first = 0 if rng.random() < 0.1 else int(rng.integers(min(LEAD, last), last + 1))
        rows = slice(first, first + self.frames)
        target, mel = hear(piece.target, self.options, damaged.level), fbank(piece.target, self.options)
        return Batch(
            damaged.planes[rows],
            target.planes[rows],
            damaged.scale[rows],
            relative(mel, running_level(mel, framing))[rows],
            piece.pitch[rows],
            piece.label[rows],
            np.array(piece.voice),
            np.array(piece.in_phase, np.float32),
            np.full((1, 1), piece.intact, np.float32),
            np.full((1, 1), -1 if piece.room is None else piece.room, np.float32),
        )

    def draw(self, rng: np.random.Generator, step: int) -> Batch:
        crops = (self._crop(self._piece(step, rng), rng) for _ in range(self.crops))
        return Batch(*map(np.stack, zip(*crops, strict=True)))
