"""A clean corpus, laid out for training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cr.dsp.features import FULL_SCALE
from cr.dsp.framing import Framing
from cr.dsp.level import rms
from cr.dsp.pitch import track_pitch
from cr.dsp.resample import fit_length
from cr.errors import CrError
from cr.io.datadir import DataDir
from cr.io.progress import progress
from cr.io.spool import Spool
from cr.jobs.local import usable_cores
from cr.jobs.workers import parallel_map
from cr.systems.labelling import frame_labels
from cr.systems.talkers import UNNAMED

STRETCH = 256  # frames
RMS = 0.05  # to which each utterance is brought


@dataclass(frozen=True)
class Speech:
    """Clean utterances end to end, each a whole number of frames, in the order of their talkers."""

    audio: np.ndarray  # (frames, hop) int16
    pitch: np.ndarray  # (frames,) Hz, 0 if unvoiced
    label: np.ndarray  # (frames,) the recogniser's pdf, -1 if unknown
    talker: np.ndarray  # (frames,) places in `talkers`
    talkers: list[str]
    spans: dict[str, range]  # the frames of each utterance
    gains: dict[str, float]  # the factor by which each was scaled

    def samples(self, rows: np.ndarray | slice) -> np.ndarray:
        """The audio of some frames, as float32."""
        return self.audio[rows].ravel() / np.float32(FULL_SCALE)


class Stretches(Sequence[np.ndarray]):
    """The speech in pieces of a few seconds, from which other voices and babble are made."""

    def __init__(self, speech: Speech) -> None:
        self.speech = speech

    def __len__(self) -> int:
        return max(1, len(self.speech.audio) // STRETCH)

    def __getitem__(self, index: Any) -> Any:
        return self.speech.samples(slice(index * STRETCH, (index + 1) * STRETCH))


def talkers_of(clean: DataDir) -> dict[str, str]:
    """The talker of each utterance. A corpus that names none is of one talker."""
    named = any(key != talker for key, talker in clean.utt2spk.items())
    return clean.utt2spk if named else dict.fromkeys(clean.ids, UNNAMED)


def first_sample(framing: Framing) -> int:
    """Where in an utterance its first row of `Speech.audio` begins. Each row is the middle of a frame."""
    return int(framing.centres(1)[0]) - framing.hop // 2


def load_speech(clean: DataDir, framing: Framing, labels: Mapping[str, np.ndarray], scratch: Path) -> Speech:
    """Each utterance is brought to one level. The arrays are memory-mapped from nameless files in `scratch`."""

    def read(utterance: str) -> tuple[np.ndarray, np.ndarray, float]:
        samples = clean.audio(utterance, framing.rate)[0]
        if not samples.any():
            return np.zeros((0, framing.hop)), np.zeros(0), 1.0
        samples = samples * (gain := min(RMS / rms(samples), 0.99 / float(np.abs(samples).max())))
        pitch, first = track_pitch(samples, framing), first_sample(framing)
        frames = fit_length(samples[first:], len(pitch) * framing.hop).reshape(-1, framing.hop)
        return np.round(frames * FULL_SCALE).astype(np.int16), pitch, gain

    talker_of = talkers_of(clean)
    order, numbers, spans, gains = sorted(clean.ids, key=talker_of.__getitem__), dict[str, int](), {}, {}
    audio, pitch, label, talker = (Spool(scratch, kind) for kind in (np.int16, np.float32, np.int32, np.int32))
    made = progress(parallel_map(read, order, usable_cores()), "reading", len(order))
    for utterance, (frames, hertz, gain) in zip(order, made, strict=True):
        if len(frames):
            spans[utterance], gains[utterance] = range(audio.append(frames), audio.rows), gain
            pitch.append(hertz)
            label.append(frame_labels(labels, utterance, len(hertz)))
            talker.append(np.full(len(hertz), numbers.setdefault(talker_of[utterance], len(numbers))))
    if audio.rows < 2:
        raise CrError(f"{clean.path}: holds no sound long enough to train on")
    return Speech(audio.array(), pitch.array(), label.array(), talker.array(), list(numbers), spans, gains)
