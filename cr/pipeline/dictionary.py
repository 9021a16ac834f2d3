"""Stage 4: build the dictionary of a trained network from clean speech, or add to it."""

import logging
from pathlib import Path

import numpy as np

from cr.affinity.runtime import Network
from cr.dsp.features import FULL_SCALE
from cr.dsp.level import relative, running_level
from cr.dsp.pitch import pitch_marks, track_pitch
from cr.errors import CrError
from cr.io.archive import open_archive
from cr.io.datadir import DataDir
from cr.io.model import DICTIONARY, NETWORK, open_part, write_part
from cr.io.recogniser import GRAPH_FILE
from cr.io.spool import Spool
from cr.pipeline.examples import frame_labels
from cr.pipeline.features import features_of
from cr.pipeline.progress import progress
from cr.search.dictionary import Dictionary, quantise
from cr.search.index import build_index

log = logging.getLogger(__name__)

MOST_UNITS = 1 << 24  # archives hold units as float32; at a 16 ms hop this is 74 hours
UNNAMED = "talker"
TYPES = {
    "audio": np.int16,
    "marks": np.int64,
    "centres": np.int64,
    "keys": np.int8,
    "level": np.float32,
    "pitch": np.float32,
    "label": np.int32,
    "recording": np.int32,
}


def build_dictionary(clean: DataDir, model_dir: Path, alignment: Path | None = None, add: bool = False) -> None:
    """`alignment` is the one that the network trained on; other speech has no labels. `add` keeps the present units."""
    network = open_part(model_dir, NETWORK)
    config, keys = network.config, Network(network.checked("clean.onnx"))
    framing, spools = config.framing, {name: Spool(model_dir, kind) for name, kind in TYPES.items()}
    labels = open_archive(alignment / "ali.ark") if alignment else {}
    if alignment and not (
        network.has(GRAPH_FILE) and network.checked(GRAPH_FILE) == (alignment / GRAPH_FILE).read_bytes()
    ):
        raise CrError(f"{alignment}: is not the alignment that {model_dir} trained on; train it again")
    recordings: list[list[str]] = []
    if add:
        present = open_part(model_dir, DICTIONARY, network)
        recordings = list(present.facts["recordings"])
        for name, spool in spools.items():
            spool.append(present.array(name))
    named = any(utterance != speaker for utterance, speaker in clean.utt2spk.items())

    for utterance in progress(clean.ids, "dictionary"):
        samples = clean.audio(utterance, framing.rate)[0]
        if not (samples.any() and framing.count(len(samples))):
            log.warning("%s is silent or shorter than a frame, and gives no units", utterance)
            continue
        samples = samples * (0.99 / np.abs(samples).max())
        mel, pitch = features_of(samples, config), track_pitch(samples, framing)
        level = running_level(mel, framing)
        start = spools["audio"].append(np.pad(np.round(samples * FULL_SCALE), framing.window)) + framing.window
        spools["marks"].append(start + pitch_marks(samples, pitch, framing))
        spools["centres"].append(start + framing.centres(len(mel)))
        spools["keys"].append(quantise(keys(relative(mel, level))[0]))
        spools["level"].append(level[:, 0])
        spools["pitch"].append(pitch)
        spools["label"].append(frame_labels(labels, utterance, len(mel)))
        spools["recording"].append(np.full(len(mel), len(recordings)))
        recordings.append([utterance, clean.utt2spk[utterance] if named else UNNAMED])
        if spools["keys"].rows > MOST_UNITS:
            raise CrError(f"{clean.path}: a dictionary holds at most {MOST_UNITS} frames")
    if not recordings:
        raise CrError(f"{clean.path}: holds only silence")

    dictionary = Dictionary(**{name: spool.array() for name, spool in spools.items()})
    with write_part(model_dir, DICTIONARY, {"network": network.fingerprint, "recordings": recordings}) as folder:
        for name, array in vars(dictionary).items():
            np.save(folder / name, array)
        (folder / "index.faiss").write_bytes(build_index(dictionary))
    log.info("%d units from %d recordings", len(dictionary), len(recordings))
