"""The band that the input lacks, up to the rate of the talker's corpus.

The networks and the search work at 16 kHz. A dictionary of wider speech also holds each unit's envelope over the whole
band. The mean envelope of a frame's candidates is corrected by how the restored frame departs from it in the bands
that the input has, and is then filled with noise.
"""

import statistics
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from cr.dsp.framing import Framing
from cr.dsp.level import smooth
from cr.io.datadir import DataDir
from cr.io.model import Part
from cr.search.dictionary import Dictionary
from cr.search.index import nearest_units
from cr.synthesis.highband import EDGES, HIGHEST_RATE, bands_under, envelope, noise_under
from cr.systems.blocks import Filler

if TYPE_CHECKING:
    import faiss  # slow to import, and every command imports this module

ENVELOPES, DEPARTURES = "envelopes", "departures"  # the arrays in a dictionary
STEPS, MIDDLE = 6.0, -8.0  # an envelope is stored in 8 bits: steps to a nat, and the nats at step 0
VOICE = slice(1, bands_under(3500))  # the bands that give the level, which even a telephone has
LACKING = 5.0  # nats under the units' power, from which a band counts as missing
DIP = 100  # Hz by which the noise reaches into the networks' band, whose top the resampler weakens
WILDEST = 3.0  # nats by which one band's departure may differ from the others'
RATES_ASKED, SAMPLE, NEIGHBOURS = 15, 8000, 30  # utterances, units, and units for each of those


def corpus_rate(clean: DataDir, framing: Framing) -> int | None:
    """The rate of most of the speech, if that is wider than the networks'. Networks for under 16 kHz get none."""
    rates = [clean.blocks(utterance)[0] for utterance in clean.ids[:: 1 + len(clean.ids) // RATES_ASKED]]
    rate = min(statistics.median_high(rates), HIGHEST_RATE)
    return rate if bands_under(rate / 2) > bands_under(framing.rate / 2) >= bands_under(8000) else None


def _level(shape: np.ndarray, framing: Framing) -> np.ndarray:
    """(frames, 1) the log of the running power density of the voice."""
    return np.log(smooth(np.exp(shape[:, VOICE]).mean(1), 3, framing))[:, None]


def stored_envelope(samples: np.ndarray, rate: int, model_rate: int, framing: Framing, count: int) -> np.ndarray:
    """(count, bands + 1) int8, relative to the level and ending in 1. A narrower recording than the model has all 0."""
    bands = bands_under(model_rate / 2)
    if rate < model_rate:
        return np.zeros((count, bands + 1), np.int8)
    shape = envelope(samples, rate, framing, count)[:, :bands]
    steps = np.round((shape - _level(shape, framing) - MIDDLE) * STEPS).clip(-127, 127)
    return np.column_stack([steps, np.ones(count)]).astype(np.int8)


def _mean(stored: np.ndarray) -> np.ndarray:
    """(frames, bands) from (frames, units, bands + 1) stored envelopes. Where there is none, it is nearly silent."""
    total = stored.sum(1, np.int16).astype(np.float32)
    return np.where(total[:, -1:] > 0, total[:, :-1] / total[:, -1:].clip(1), -127) / STEPS + MIDDLE


def departures(envelopes: np.ndarray, dictionary: Dictionary, index: faiss.Index, sources: np.ndarray) -> np.ndarray:
    """(bands, bands) the covariance of a unit's envelope about the mean of its nearest units in other utterances.

    `sources` is the utterance of each recording.
    """
    units = np.random.default_rng(0).permutation(np.flatnonzero(envelopes[:, -1]))[:SAMPLE]
    near = nearest_units(index, dictionary.keys_of(units), NEIGHBOURS)
    others = (
        envelopes[near] * (sources[dictionary.recording[near]] != sources[dictionary.recording[units, None]])[..., None]
    )
    apart = (_mean(envelopes[units, None]) - _mean(others))[others[..., -1].any(1)].astype(np.float64)
    return (apart.T @ apart + 10 * np.eye(apart.shape[1])) / (len(apart) + 10)


def _width(given: np.ndarray, expected: np.ndarray, first: int) -> float:
    """The Hz at which an envelope ends, from band `first` on: above that it has far less than the `expected` one."""
    count = min(given.shape[1], expected.shape[1])
    has, wants = (np.exp(shape[:, first:count]).sum(0)[::-1].cumsum()[::-1] for shape in (given, expected))
    return float(EDGES[first + np.append(wants > has * np.exp(LACKING), True).argmax()])


@dataclass(frozen=True)
class Widener:
    envelopes: np.ndarray  # (units, bands + 1), as `stored_envelope` gives them
    departures: np.ndarray
    framing: Framing

    @classmethod
    def of(cls, dictionary: Part, framing: Framing) -> Widener:
        return cls(dictionary.array(ENVELOPES), dictionary.array(DEPARTURES), framing)

    def typical(self, units: np.ndarray, affinity: np.ndarray) -> np.ndarray:
        """(frames, bands) the mean envelope of each frame's best candidates, relative to the level."""
        if units.shape[1] > NEIGHBOURS:
            units = np.take_along_axis(units, np.argpartition(affinity, -NEIGHBOURS, 1)[:, -NEIGHBOURS:], 1)
        return _mean(self.envelopes.take(units, 0))

    def width(self, typical: np.ndarray, heard: np.ndarray) -> float:
        """The Hz at which the input's envelope ends within the networks' band, whose very top resampling empties."""
        return _width(heard[:, :-1], typical + _level(heard, self.framing), VOICE.stop)

    def filler(self, typical: np.ndarray, restored: np.ndarray, width: float, passed: np.ndarray) -> Filler:
        """For an input of that `width`, whose `restored` envelope is its own in the (frames,) that `passed`."""
        given = min(bands_under(width), restored.shape[1] - 2)
        shape = smooth(typical, 0.06, self.framing) + _level(restored, self.framing)
        apart = restored[:, :given] - shape[:, :given]
        common = apart.mean(1, keepdims=True)
        weights = np.linalg.solve(self.departures[:given, :given], self.departures[:given]).astype(np.float32)
        shape += (common + (apart - common).clip(-WILDEST, WILDEST)) @ weights
        return partial(self._fill, shape, width, passed)

    def _fill(
        self, shape: np.ndarray, width: float, passed: np.ndarray, block: np.ndarray, rate: int, output_rate: int
    ) -> np.ndarray | None:
        framing, own = self.framing, bands_under(self.framing.rate / 2) - 1
        if width == EDGES[own] and rate > framing.rate:
            width = _width(envelope(block, rate, framing, len(shape), every=6), shape, own)
        lowest = np.where(passed > 0.5, width, max(width, EDGES[own]))
        if lowest.min() >= EDGES[min(shape.shape[1], bands_under(output_rate / 2)) - 1]:
            return None
        seed = np.count_nonzero(np.diff(block > 0))  # or a stream would repeat its noise in every block
        length = round(len(block) * output_rate / rate)
        return noise_under(shape, framing, lowest - DIP * (lowest == EDGES[own]), output_rate, length, int(seed))
