"""Training a neural acoustic model for analysis-by-synthesis, and opening one."""

import pkgutil
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from cr.abys.network import AcousticNetwork, train_network, useful_copies
from cr.abys.prior import Prior
from cr.abys.torch_model import TorchModel
from cr.degrade.sources import generator
from cr.errors import CrError
from cr.io.archive import read_archive
from cr.io.atomic import atomic_file
from cr.io.datadir import DataDir
from cr.io.progress import progress
from cr.jobs.local import usable_cores
from cr.jobs.workers import parallel_map
from cr.pipeline.abys_examples import Examples

PROBE_FRAMES = 32


def _shapes(prior: Prior) -> tuple[np.ndarray, tuple[int, ...]]:
    """Some features, and the shape of their log-likelihoods."""
    probe = np.zeros((PROBE_FRAMES, len(prior.frontend.matrix)))
    return probe, prior.model.loglikes(probe).shape


def write_network(prior: Prior, data: DataDir, alignments: str, noises: Path | None, steps: int, out: Path) -> None:
    """Train on the utterances of `data` that the rspecifier `alignments` labels with the prior's pdfs."""
    labels = {key: pdfs for key, pdfs in read_archive(alignments) if key in data.utt2spk and (pdfs >= 0).any()}
    if not labels:
        raise CrError(f"{alignments}: labels no utterance of {data.path}")
    examples, count = Examples(data, noises, prior.features), _shapes(prior)[1][1]
    each = useful_copies(sum(map(len, labels.values())), steps)

    def make(key: str) -> np.ndarray:
        samples = data.audio(key, prior.features.framing.rate)[0]
        frames = prior.features.framing.count(len(samples))
        if labels[key].shape != (frames,) or not 0 <= labels[key].min() <= labels[key].max() < count:
            raise CrError(f"{alignments}: {key} needs a pdf from 0 to {count - 1} for each of {frames} frames")
        return examples.copies(samples, each, generator(0, key))

    copies = [*progress(parallel_map(make, [*labels], usable_cores()), "masking", len(labels))]
    network = train_network(prior, copies, [data.utt2spk[key] for key in labels], [*labels.values()], steps)
    with atomic_file(out) as temporary:
        temporary.write_bytes(save(network.state_dict()))


def open_network(prior: Prior, name: str) -> TorchModel:
    """A network with the prior's pdfs: a file from `write_network`, or what the Python `module:function` returns."""
    probe, wanted = _shapes(prior)
    if ":" in name and not Path(name).exists():
        try:
            make = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise CrError(f"{name}: {error}") from error
        network = make()
    else:
        network = AcousticNetwork(probe.shape[1], wanted[1]).eval().requires_grad_(False)
        try:
            network.load_state_dict(load_file(name))
        except (SafetensorError, RuntimeError) as error:
            raise CrError(f"{name}: is not a network that `cr abys-train` made for this recogniser") from error
    model = TorchModel(network)
    if (shape := model.loglikes(probe).shape) != wanted:
        raise CrError(f"{name}: gives the shape {shape} where the recogniser's frames and pdfs make {wanted}")
    return model
