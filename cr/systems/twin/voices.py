"""What a dictionary notes of its talkers' voices, so that restoration can tell them from strangers."""

from collections.abc import Sequence
from typing import Any

import faiss
import numpy as np

from cr.io.datadir import DataDir
from cr.search.dictionary import Dictionary
from cr.search.index import nearest_units
from cr.systems.talkers import by_talker
from cr.systems.twin.evidence import Evidence
from cr.systems.twin.judgement import familiarity, purity
from cr.systems.twin.options import TwinOptions
from cr.systems.twin.sides import Sides

SAMPLE, LONGEST = 20, 20  # utterances of each talker, and seconds of each
ITSELF = 40  # frames either way within which a unit of the same utterance is the query's own speech


def _likeness(query: np.ndarray, own: list[int], length: int, dictionary: Dictionary, index: faiss.Index) -> np.ndarray:
    """(frames,) the cosine of the best key for the first frames of an utterance of `length` frames, itself apart."""
    units = nearest_units(index, query, 32)
    recordings = dictionary.recording[units]
    first, end = (np.searchsorted(dictionary.recording, recordings, side) for side in ("left", "right"))
    near = np.abs((units - first) / (end - first) * length - np.arange(len(query))[:, None]) < ITSELF
    cosines = (dictionary.keys_of(units) @ query[:, :, None])[..., 0]
    return np.where(np.isin(recordings, own) & near, cosines.min(1, keepdims=True), cosines).max(1)


def note_voices(
    facts: dict[str, Any],
    added: Sequence[int],
    clean: DataDir,
    sides: Sides,
    options: TwinOptions,
    dictionary: Dictionary,
    index: faiss.Index,
) -> None:
    """Update a dictionary's `voices`, usual `familiarity` and least `purity` from some `added` recordings."""
    voices, usual, purities, rate = facts.setdefault("voices", {}), [], [], options.framing.rate
    for talker, utterances in by_talker(facts["recordings"], added).items():
        heard = []
        for utterance in list(utterances)[:: 1 + len(utterances) // SAMPLE]:
            samples = clean.audio(utterance, rate)[0]
            analysis, length = sides.analyse(samples[: LONGEST * rate]), options.framing.count(len(samples))
            fit = _likeness(analysis.query, utterances[utterance], length, dictionary, index)
            heard.append((Evidence(analysis, options), fit))
        voice = np.sum([e.analysis.activity @ e.analysis.voice for e, _ in heard], 0) + voices.get(talker, 0)
        voices[talker] = voice.tolist()
        usual.append(
            np.median([np.average(familiarity(e, fit, voice[None]), 0, e.analysis.activity) for e, fit in heard])
        )
        purities += [purity(evidence) for evidence, _ in heard]
    facts["familiarity"] = float(min([*usual, facts.get("familiarity", np.inf)]))
    facts["purity"] = min([*purities, facts.get("purity", np.inf)])
