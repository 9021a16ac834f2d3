"""`paired`: the paper's system with its own network."""

from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cr.dsp.features import FbankOptions
from cr.errors import CrError, missing_package
from cr.io.datadir import DataDir
from cr.io.mixtures import Mixtures
from cr.io.model import WEIGHTS, Part, open_twin
from cr.io.options import flag
from cr.systems.interface import TrainingData
from cr.systems.options import SystemOptions
from cr.systems.paper.corpus import cut_chunks, save_dictionary, split_validation
from cr.systems.paper.options import PairedOptions
from cr.systems.paper.restorer import ChunkRestorer
from cr.systems.twin.sides import DAMAGED, open_sides

if TYPE_CHECKING:
    from cr.systems.paper.network import Paired


def _matching_twin(twin_dir: Path, config: PairedOptions) -> Part:
    twin = open_twin(twin_dir)
    trained = twin.options(SystemOptions)
    for field in fields(FbankOptions):
        if (value := getattr(trained, field.name)) != getattr(config, field.name):
            raise CrError(f"{twin_dir}: was trained with {flag(field.name)}={value}; give the same --config")
    return twin


class Shortlister:
    """The twin network, applied to the middle frame of each chunk."""

    def __init__(self, restorer: ChunkRestorer) -> None:
        self.restorer, self.keys = restorer, restorer.dictionary.keys.astype(np.float32)
        self.sides = open_sides(restorer.dictionary_part, restorer.config)

    def _middles(self, samples: np.ndarray) -> np.ndarray:
        return self.restorer.starts(samples) + self.restorer.config.chunk // 2

    def queries(self, damaged: np.ndarray) -> np.ndarray:
        return self.sides.queries(self.restorer.padded(damaged))[self._middles(damaged)]

    def keys_of(self, clean: np.ndarray) -> np.ndarray:
        return self.sides.keys(self.restorer.features(self.restorer.padded(clean)).mel)[self._middles(clean)]

    def best(self, damaged: np.ndarray) -> np.ndarray:
        """(steps, K) units."""
        count = min(self.restorer.config.shortlist, len(self.keys))
        return np.sort(np.argpartition(self.queries(damaged) @ self.keys.T, -count)[:, -count:])


class PairedRestorer(ChunkRestorer):
    """A network scores each pair of a damaged and a clean chunk. It runs in PyTorch, also to restore."""

    name, Options, takes = "paired", PairedOptions, ("degraded", "twin")

    @classmethod
    def train(cls, data: TrainingData, config: PairedOptions, model_dir: Path, device: str) -> None:
        """It learns from copies of the clean speech in one condition. A twin model gives it shortlists."""
        from cr.systems.paper.training import fit_paired, load_pairs

        if len(data.degraded) != 1:
            raise CrError("paired needs one --degraded: copies of the clean speech in one condition, from `cr degrade`")
        twin = _matching_twin(data.twin, config) if data.twin else None
        train, validation = split_validation(data.clean, config)
        pairs = load_pairs(Mixtures(DataDir.load(data.degraded[0]), data.clean), validation, config)
        dictionary, weights = cut_chunks(train, config, twin), fit_paired(*pairs, model_dir, config, device)
        with cls.save(model_dir, config) as folder:
            (folder / WEIGHTS).write_bytes(weights)
        save_dictionary(dictionary, model_dir, twin)

    @property
    def gamma(self) -> float:
        return self.config.gamma

    @cached_property
    def network(self) -> Paired:
        """Made on first use, since PyTorch takes seconds to import, and the jobs of stages 6 and 7 do not need it."""
        try:
            import safetensors.torch

            from cr.nn.device import open_device
            from cr.systems.paper.network import Paired
        except ModuleNotFoundError as error:
            raise missing_package(error) from error
        network = Paired(self.config).eval().to(open_device(self.device))
        network.load_state_dict(safetensors.torch.load(self.weights))
        return network

    def load(self) -> None:
        super().load()
        self.weights = self.part.checked(WEIGHTS)
        self.twin = Shortlister(self) if self.dictionary_part.has(DAMAGED) else None
        self.exhaustive = self.twin is None or self.config.shortlist >= self.size

    def scores(self, samples: np.ndarray, dense: bool) -> tuple[np.ndarray, np.ndarray]:
        units = self.twin.best(samples) if self.twin and not (dense or self.exhaustive) else np.arange(self.size)
        rows = self.dictionary.first_frame[units]
        return self.network.log_affinities(self.chunks_of(samples), self.clean, rows), units
