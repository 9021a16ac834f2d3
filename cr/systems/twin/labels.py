"""Words in the search: decoding the network's posteriors, and favouring units that carry the decoded labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cr.asr.graph import Decoding, Graph
from cr.search.dictionary import Dictionary

ACOUSTIC_SCALE = 0.3
PRIOR_SCALE = 0.5
PATH_SCALE = 2.0  # the log-likelihood that a unit's own label has over an unrelated one

SMALL_VOCABULARY = 100  # words


class Reading(NamedTuple):
    """What decoding says of each frame. Each is (frames,)."""

    pdfs: np.ndarray
    misfit: np.ndarray  # the log posterior that the language model makes the decoder give up
    believed: np.ndarray  # bool: false in a word that the language model has forced on the speech
    trust: np.ndarray  # from 0 to 1, how sure the decoded phone is; exactly 0 where it is not believed


@dataclass(frozen=True)
class Labels:
    graph: Graph
    log_priors: np.ndarray  # (pdfs,)
    centroids: np.ndarray  # (pdfs, key size) the mean key of each label's units

    @classmethod
    def of(cls, graph: Graph, dictionary: Dictionary) -> Labels:
        units = np.arange(0, len(dictionary), 1 + len(dictionary) // 100_000)
        units = units[dictionary.label[units] >= 0]
        counts = np.bincount(dictionary.label[units], minlength=graph.num_pdfs) + 5.0
        sums = [np.bincount(dictionary.label[units], column, graph.num_pdfs) for column in dictionary.keys_of(units).T]
        return cls(graph, np.log(counts / counts.sum(), dtype=np.float32), (sums / counts).T.astype(np.float32))

    def decode(self, log_posteriors: np.ndarray) -> Decoding:
        return self.graph.decode(ACOUSTIC_SCALE * (log_posteriors - PRIOR_SCALE * self.log_priors))

    def read(self, log_posteriors: np.ndarray, most_misfit: float) -> Reading:
        """Decode (frames, pdfs). A word whose mean misfit is over `most_misfit` is taken for one outside the grammar.

        A small vocabulary makes its words surer than their phones are, so there a phone need only rival the best.
        """
        decoding, frames = self.decode(log_posteriors), np.arange(len(log_posteriors))
        misfit, believed = log_posteriors.max(1) - log_posteriors[frames, decoding.pdfs], np.ones(len(frames), bool)
        for _, first, count in decoding.words:
            believed[first : first + count] = misfit[first : first + count].mean() <= most_misfit
        phones = np.exp(log_posteriors) @ np.eye(len(self.graph.phone_names), dtype=np.float32)[self.graph.phones]
        trust = phones[frames, self.graph.phones[decoding.pdfs]] + np.float32(1e-6)
        if len(set(self.graph.labels)) <= SMALL_VOCABULARY:
            trust /= phones.max(1)
        return Reading(decoding.pdfs, misfit, believed, believed * np.minimum(trust, 1))

    def agreement(self, labels: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """1 for the same pdf, a half for the same phone or an unknown label, 0 otherwise."""
        same_phone = (self.graph.phones[labels] == self.graph.phones[wanted]) | (labels < 0)
        return np.float32(0.5) * same_phone + np.float32(0.5) * (labels == wanted)

    def transcribe(self, labels: np.ndarray) -> list[tuple[str, int, int]]:
        """The words, with first frame and frame count, that the (frames,) labels of a path of units spell."""
        return self.graph.decode(PATH_SCALE * self.agreement(labels[:, None], np.arange(self.graph.num_pdfs))).words
