"""Running the two sides of a trained twin network, without PyTorch."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from cr.dsp.features import FbankOptions, mel_filters
from cr.dsp.level import smooth
from cr.dsp.pitch import HIGHEST, LOWEST, periodicity
from cr.dsp.stft import power
from cr.io.model import WEIGHTS, Part
from cr.nn.runtime import Network, load_weights
from cr.systems.interface import level_features
from cr.systems.twin.spectra import Heard, hear

BASE = Path(__file__).with_name("base")  # the shipped model, which knows no talker in particular
DAMAGED, CLEAN = "damaged.onnx", "clean.onnx"
SIDE_FILES = (DAMAGED, CLEAN, WEIGHTS)
QUIET, SHORTEST_QUIET = 0.03, 0.5  # a power relative to the level, and the seconds for which it must stay under that
SPOKEN = 0.15  # the share of such a stretch that must be clear voiced speech
PERIODIC, FEWEST_PERIODIC = 0.3, 0.04  # a periodicity, and the share of a stretch that passes it if it has such speech


@dataclass(frozen=True)
class Analysis:
    """What the damaged side says of each frame. The fields after the first are those of `network.Heads`."""

    heard: Heard
    filtered: np.ndarray  # (frames, bins) complex, on the scale of `heard`
    query: np.ndarray
    mel: np.ndarray
    doubt: np.ndarray
    pitch: np.ndarray
    clean: np.ndarray
    voice: np.ndarray
    room: np.ndarray
    hidden: np.ndarray

    def arrays(self) -> list[np.ndarray]:
        return [*self.heard, self.power, *(getattr(self, field.name) for field in fields(self)[1:])]

    @cached_property
    def power(self) -> np.ndarray:
        """(frames, bins) of the input."""
        return power(self.heard.spectra)

    @property
    def mask(self) -> np.ndarray:
        """(frames, bins) the filter's gain on amplitude, up to 1."""
        return np.minimum(np.abs(self.filtered) / (np.abs(self.heard.spectra) + 1e-9), 1)

    @cached_property
    def activity(self) -> np.ndarray:
        """(frames,) a weight that grows with the loudness of the predicted speech, and is near 1 in vowels."""
        return np.exp(self.mel).mean(1) ** 0.3

    @cached_property
    def pitch_track(self) -> tuple[np.ndarray, np.ndarray]:
        """(frames,) the likeliest pitch in Hz, even of an unvoiced frame, and the probability of voicing."""
        chances = np.exp(log_softmax(self.pitch))
        voiced, places = chances[:, :-1], np.arange(chances.shape[1] - 1, dtype=np.float32)
        near = (voiced + 1e-30) * (np.abs(places - voiced.argmax(1)[:, None]) <= 4)
        return LOWEST * (HIGHEST / LOWEST) ** (near @ places / near.sum(1) / places[-1]), 1 - chances[:, -1]


def log_softmax(logits: np.ndarray) -> np.ndarray:
    logits = logits - logits.max(-1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True))


class Sides:
    """From a part that holds SIDE_FILES. Each side is opened when it is first used."""

    def __init__(self, part: Part, options: FbankOptions) -> None:
        self.part, self.options, self.weights = part, options, part.checked(WEIGHTS)

    @cached_property
    def damaged(self) -> Network:
        return Network(self.part.checked(DAMAGED), load_weights(self.weights, "damaged."))

    @cached_property
    def clean(self) -> Network:
        return Network(self.part.checked(CLEAN), load_weights(self.weights, "clean."))

    @cached_property
    def _label_layer(self) -> dict[str, np.ndarray]:
        return load_weights(self.weights, "label.")

    def _analyse(self, samples: np.ndarray) -> Analysis:
        heard = hear(samples, self.options)
        filtered, *others = self.damaged(heard.planes)
        return Analysis(heard, filtered.view(np.complex64)[..., 0], *others)

    def analyse(self, samples: np.ndarray) -> Analysis:
        """Beside loud speech, far quieter speech passes for noise. So a quiet stretch is also heard on its own."""
        analysis, framing = self._analyse(samples), self.options.framing
        quiet = smooth(analysis.power @ mel_filters(self.options).mean(1), 0.1, framing) < QUIET
        for first, end in np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2).tolist():
            lasts = (end - first) * framing.hop >= SHORTEST_QUIET * framing.rate
            if lasts and np.mean(periodicity(analysis.power[first:end], framing) > PERIODIC) >= FEWEST_PERIODIC:
                alone = self._analyse(samples[first * framing.hop : end * framing.hop + framing.window])
                rows = slice(first + 1, end - 1)  # the frames at its ends are of mirrored samples
                own = slice(1, end - first - 1)
                found, given = power(alone.filtered[own]).sum(1), alone.power[own].sum(1)
                if np.mean((found > 0.5 * given) & (alone.pitch_track[1][own] > 0.8)) > SPOKEN:
                    for whole, part in zip(analysis.arrays(), alone.arrays(), strict=True):
                        whole[rows] = part[own]
        return analysis

    def posteriors(self, analysis: Analysis) -> np.ndarray:
        """(frames, pdfs) log posteriors, from a network that was trained with transcripts."""
        return log_softmax(analysis.hidden @ self._label_layer["weight"].T + self._label_layer["bias"])

    def keys(self, mel: np.ndarray) -> np.ndarray:
        """(frames, key size) from clean log-mel that is relative to its level."""
        return self.clean(mel)[0]

    def queries(self, samples: np.ndarray) -> np.ndarray:
        return self.analyse(samples).query

    def recognise(self, samples: np.ndarray) -> np.ndarray:
        """(frames, pdfs) log posteriors."""
        return self.posteriors(self.analyse(samples))

    def voice(self, samples: np.ndarray) -> np.ndarray:
        """(voice size,) a sum over the frames, whose direction stands for the talker."""
        analysis = self.analyse(samples)
        return analysis.activity @ analysis.voice


class Version1Sides(Sides):
    """Each side is an ONNX file with its own weights, and the damaged one takes log-mel."""

    def __init__(self, part: Part, options: FbankOptions) -> None:
        self.part, self.options = part, options
        self.damaged, self.clean = Network(part.checked(DAMAGED)), Network(part.checked(CLEAN))

    def queries(self, samples: np.ndarray) -> np.ndarray:
        return self.damaged(level_features(samples, self.options).mel)[0]

    def recognise(self, samples: np.ndarray) -> np.ndarray:
        return self.damaged(level_features(samples, self.options).mel)[3]


def side_files(network: Part) -> tuple[str, ...]:
    """Those of a twin's files that `open_sides` needs."""
    return SIDE_FILES if network.version > 1 else (DAMAGED, CLEAN)


def open_sides(part: Part, options: FbankOptions) -> Sides:
    """From a twin's network, or from a part into which its `side_files` were copied."""
    return (Sides if part.version > 1 and part.has(WEIGHTS) else Version1Sides)(part, options)
