"""Restoring with `mask` or `mapping`."""

import numpy as np

from cr.baselines.synthesis import impose_envelope
from cr.dsp.stft import istft, stft
from cr.errors import CrError
from cr.io.archive import ArchiveWriter
from cr.io.datadir import DataDir
from cr.io.failures import Failures
from cr.pipeline.progress import progress
from cr.pipeline.system import Features, Restored, System
from cr.synthesis.merging import band_spread


class Baseline(System):
    @property
    def is_mask(self) -> bool:
        return self.part.facts["kind"] == "mask"

    def predict(self, features: Features) -> np.ndarray:
        (output,) = self.network(features.mel)
        return features.mel + 2 * np.log(output + 1e-3) if self.is_mask else output

    def mask(self, samples: np.ndarray) -> np.ndarray:
        """(frames, bins) gains on magnitudes."""
        return self.network(self.features(samples).mel)[0] @ band_spread(self.config)

    def restore(self, samples: np.ndarray) -> Restored:
        if self.is_mask:
            return Restored(istft(stft(samples, self.framing) * self.mask(samples), self.framing, len(samples)))
        features = self.features(samples)
        return Restored(impose_envelope(samples, self.predict(features) + features.level, self.config))


def estimate_masks(system: System, data: DataDir, writer: ArchiveWriter) -> None:
    if not (isinstance(system, Baseline) and system.is_mask):
        raise CrError(f"{system.part.path.parent}: is not a model from `cr train-baseline --kind mask`")
    with Failures() as failures:
        for utterance in progress(data.ids, "masks"):
            with failures.guard(utterance):
                samples = data.audio(utterance, system.framing.rate)[0]
                writer.write(
                    utterance, system.mask(samples) if system.framing.count(len(samples)) else np.zeros((0, 0))
                )
