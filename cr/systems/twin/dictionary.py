"""Stage 4: build the dictionary of a trained network from clean speech, or add to it."""

import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cr.dsp.features import FULL_SCALE, features_of
from cr.dsp.level import relative, running_level
from cr.dsp.pitch import track_pitch
from cr.dsp.resample import change_speed, resample
from cr.errors import CrError
from cr.io.archive import open_archive
from cr.io.datadir import DataDir
from cr.io.model import DICTIONARY, Part, open_part, open_twin, save_arrays, write_part
from cr.io.progress import progress
from cr.io.recogniser import GRAPH_FILE, load_graph
from cr.io.spool import Spool
from cr.jobs.local import usable_cores
from cr.jobs.workers import parallel_map
from cr.search.dictionary import Dictionary, quantise
from cr.search.index import build_index, index_file
from cr.systems.labelling import feature_reader, frame_labels, stretch
from cr.systems.options import CopyOptions
from cr.systems.twin.options import TwinOptions
from cr.systems.twin.sides import open_sides
from cr.systems.twin.speech import talkers_of
from cr.systems.twin.voices import note_voices
from cr.systems.twin.widening import DEPARTURES, ENVELOPES, corpus_rate, departures, stored_envelope

log = logging.getLogger(__name__)

MOST_UNITS = 1 << 24  # archives hold units as float32; at a 16 ms hop this is 74 hours
VARIED_UP_TO = 3600  # seconds of speech; a larger corpus has variety enough without other speeds
TYPES = {
    "audio": np.int16,
    "centres": np.int64,
    "keys": np.int8,
    "level": np.float32,
    "pitch": np.float32,
    "label": np.int32,
    "recording": np.int32,
}


class Cut(NamedTuple):
    """What one utterance gives."""

    versions: list[dict[str, np.ndarray]]  # the arrays at each speed
    digest: str  # of its audio


class _Cutter:
    """Makes the units of utterances. With `recognise`, the network labels those that `labels` lacks.

    With a `rate`, each unit also gets its envelope over that wider band.
    """

    def __init__(
        self, network: Part, clean: DataDir, labels: Mapping[str, np.ndarray], recognise: bool, rate: int | None
    ) -> None:
        self.rate = rate
        self.config, self.clean, self.labels = network.options(CopyOptions), clean, labels
        self.sides, self.features = open_sides(network, self.config), feature_reader(clean, self.config, strict=False)
        # The speeds that a base trains at make other talkers of its own, which a dictionary must not do.
        speeds = (CopyOptions() if network.facts.get("crowd") else self.config).speed_factors
        self.speeds = speeds if clean.seconds() <= VARIED_UP_TO else [1.0]
        self.graph = load_graph(network.file(GRAPH_FILE)) if recognise and network.has(GRAPH_FILE) else None

    def __call__(self, utterance: str) -> Cut:
        """The audio is padded with silence, and `centres` count from there."""
        framing, versions = self.config.framing, []
        whole, rate = self.clean.audio(utterance)
        original = resample(whole, rate, framing.rate)
        if not original.any() or framing.count(len(original) // 2) == 0:
            log.warning("%s is silent or shorter than two frames, and gives no units", utterance)
            return Cut([], "")
        pitch = track_pitch(original, framing)
        labels = frame_labels(self.labels, utterance, len(pitch))
        if self.graph and labels.max() < 0:
            labels = self.graph.decode(self.sides.recognise(original)).pdfs
        for speed in self.speeds:
            samples = change_speed(original, speed)
            samples = samples * (gain := 0.99 / np.abs(samples).max())
            mel = self.features(utterance) + 2 * np.log(gain) if speed == 1 else features_of(samples, self.config)
            level = running_level(mel, framing)
            arrays = {
                "audio": np.pad(np.round(samples * FULL_SCALE).astype(np.int16), 2 * framing.window),
                "centres": 2 * framing.window + framing.centres(len(mel)),
                "keys": quantise(self.sides.keys(relative(mel, level))),
                "level": level[:, 0],
                "pitch": stretch(pitch, len(mel)) * speed,
                "label": stretch(labels, len(mel)),
            }
            versions.append(arrays)
        if self.rate:  # not at each speed, which would move the microphone's response as well
            shape = stored_envelope(whole, rate, self.rate, framing, len(pitch))
            for arrays in versions:
                arrays[ENVELOPES] = stretch(shape, len(arrays["keys"]))
        return Cut(versions, hashlib.sha256(original.tobytes()).hexdigest()[:16])


def build_dictionary(
    clean: DataDir, model_dir: Path, alignment: Path | None = None, add: bool = False, enrolled: bool = False
) -> None:
    """`alignment` is the one that the network trained on. `add` keeps the present units, and repeats none.

    `enrolled` notes that the networks are a copy of the shipped base's. The caller holds the model's lock.
    """
    network = open_twin(model_dir)
    labels = dict(open_archive(alignment / "ali.ark")) if alignment else {}
    if alignment:
        graph = network.checked(GRAPH_FILE) if network.has(GRAPH_FILE) else None
        if graph != (alignment / GRAPH_FILE).read_bytes():
            raise CrError(f"{alignment}: is not the alignment that {model_dir} trained on; train it again")
    spools = {name: Spool(model_dir, kind) for name, kind in TYPES.items()}
    facts: dict[str, Any] = {"network": network.fingerprint, "recordings": [], "audio": []}
    if enrolled:
        facts["enrolled"] = network.fingerprint
    if add:
        present = open_part(model_dir, DICTIONARY, network)
        lasting = ("voices", "familiarity", "purity", "enrolled", "rate")
        facts |= {name: present.facts[name] for name in (*facts, *lasting) if name in present.facts}
    elif network.version > 1 and (rate := corpus_rate(clean, network.options(CopyOptions).framing)):
        facts["rate"] = rate
    if "rate" in facts:
        spools[ENVELOPES] = Spool(model_dir, np.int8)
    if add:
        for name, spool in spools.items():
            spool.append(present.array(name))
    recordings, known, talkers, repeated = facts["recordings"], set(facts["audio"]), talkers_of(clean), 0

    cutter, earlier = _Cutter(network, clean, labels, add or bool(alignment), facts.get("rate")), len(recordings)
    made = parallel_map(cutter, clean.ids, usable_cores())
    for utterance, cut in zip(clean.ids, progress(made, "dictionary", len(clean.ids)), strict=True):
        if cut.digest in known:
            repeated += 1
            continue
        for arrays in cut.versions:
            arrays["centres"] += spools["audio"].rows
            arrays["recording"] = np.full(len(arrays["centres"]), len(recordings))
            for name, array in arrays.items():
                spools[name].append(array)
            recordings.append([utterance, talkers[utterance]])
        facts["audio"] += [cut.digest] * bool(cut.versions)
        if spools["keys"].rows > MOST_UNITS:
            raise CrError(f"{clean.path}: a dictionary holds at most {MOST_UNITS} frames")
    if not recordings:
        raise CrError(f"{clean.path}: holds only silence")
    if repeated:
        log.info("%d utterances were in the dictionary already", repeated)

    dictionary = Dictionary(**{name: spools[name].array() for name in TYPES})
    index = build_index(dictionary, usable_cores())
    if network.version > 1:
        added, options = range(earlier, len(recordings)), network.options(TwinOptions)
        note_voices(facts, added, clean, cutter.sides, options, dictionary, index)
    with write_part(model_dir, DICTIONARY, facts) as folder:
        save_arrays(folder, dictionary)
        if "rate" in facts:
            envelopes, sources = (
                spools[ENVELOPES].array(),
                np.unique([name for name, _ in recordings], return_inverse=True)[1],
            )
            np.save(folder / ENVELOPES, envelopes)
            np.save(folder / DEPARTURES, departures(envelopes, dictionary, index, sources))
        (folder / "index.faiss").write_bytes(index_file(index))
    log.info("%d units from %d recordings", len(dictionary), len(recordings))
