"""What `twin` models of every format version do with their dictionary: score its units, and read a path of them."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from cr.asr.inventory import UNKNOWN
from cr.dsp.level import running_level
from cr.io.model import DICTIONARY, open_part
from cr.io.recogniser import GRAPH_FILE, load_graph
from cr.search.dictionary import Dictionary
from cr.search.index import nearest_units, open_index
from cr.search.selection import best_path, pitch_distance, with_neighbours
from cr.synthesis.joining import join
from cr.systems.interface import Searcher
from cr.systems.twin.labels import Labels

PULL = 1.5  # of a query towards the decoded label's mean key, per unit of --label-weight
FORBIDDEN = -10.0


class Candidates(NamedTuple):
    affinity: np.ndarray  # (frames, K)
    units: np.ndarray  # (frames, K)
    likeness: np.ndarray  # (frames,) the cosine between the query and the best key
    misfit: np.ndarray  # (frames,) as in a Reading; 0 without labels
    trust: np.ndarray  # (frames,) the same


class UnitSearcher(Searcher):
    tracks = True
    labels: Labels | None = None
    most_misfit = np.inf  # of a decoded word whose labels guide the search

    def open_dictionary(self) -> None:
        self.dictionary_part = open_part(self.part.path.parent, DICTIONARY, self.part)
        self.dictionary = self.dictionary_part.arrays(Dictionary)
        self.size, self.index = len(self.dictionary), open_index(str(self.dictionary_part.file("index.faiss")))
        if self.part.has(GRAPH_FILE) and self.dictionary.label.max() >= 0:
            self.labels = Labels.of(load_graph(self.part.file(GRAPH_FILE)), self.dictionary)
        self.transcribes = self.labels is not None

    def candidates(
        self,
        query: np.ndarray,
        hertz: np.ndarray,
        posteriors: Callable[[], np.ndarray],
        dense: bool = False,
        without: Collection[int] = (),
    ) -> Candidates:
        """A shortlist for each frame, or every unit if `dense`. `without` bars some recordings."""
        dictionary, weight, misfit = self.dictionary, self.config.label_weight, np.zeros(len(query), np.float32)
        trust = np.zeros_like(misfit)
        if self.labels:
            decoded, misfit, believed, trust = self.labels.read(posteriors(), self.most_misfit)
            query = query + PULL * weight * believed[:, None].astype(np.float32) * self.labels.centroids[decoded]
        if dense:
            affinity = query @ dictionary.keys_of(slice(None)).T
            units = np.broadcast_to(np.arange(len(dictionary)), affinity.shape)
        else:
            count = self.config.candidates + (8 if without else 0)
            units = with_neighbours(nearest_units(self.index, query, count), len(dictionary))
            affinity = (dictionary.keys_of(units) @ query[:, :, None])[..., 0]
        if without:
            affinity[np.isin(dictionary.recording[units], list(without))] = FORBIDDEN
        likeness = affinity.max(1) / np.linalg.norm(query, axis=1)
        if self.labels:
            affinity += weight * (believed[:, None] * self.labels.agreement(dictionary.label[units], decoded[:, None]))
        affinity -= self.config.pitch_weight * pitch_distance(dictionary.pitch[units], hertz[:, None])
        return Candidates(affinity, units, likeness, misfit, trust)

    def search(self, affinity: np.ndarray, units: np.ndarray) -> np.ndarray:
        return best_path(affinity, units, self.dictionary, self.config.join_cost, self.config.join_distance_cost)

    def join(self, path: np.ndarray, mel: np.ndarray, level: np.ndarray, length: int) -> np.ndarray:
        """The units' audio, as loud as the (frames, bands) predicted `mel`, which is relative to `level`."""
        joined = join(path, (level + running_level(mel, self.framing))[:, 0], self.dictionary, self.framing, length)
        self.dictionary.release_audio()
        return joined

    def transcribe(self, path: np.ndarray) -> list[tuple[str, int, int]]:
        """The words of a track's path, with first frame and frame count. Frames with no unit count as silence."""
        if not self.labels:
            return []
        return self.labels.transcribe(
            np.where(path >= 0, self.dictionary.label[path], self.labels.graph.silence.argmax())
        )

    def talker(self, path: np.ndarray) -> str:
        """Whose voiced units a track's path uses most."""
        if not len(used := path[path >= 0]):
            return UNKNOWN
        recordings, voiced = self.dictionary_part.facts["recordings"], used[self.dictionary.pitch[used] > 0]
        votes = Counter(recordings[number][1] for number in self.dictionary.recording[voiced].tolist())
        return votes.most_common(1)[0][0] if votes else UNKNOWN
