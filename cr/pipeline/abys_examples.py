"""What the neural acoustic model learns from: clean speech, as noise and a mask leave it."""

from pathlib import Path

import numpy as np

from cr.abys.network import with_errors
from cr.abys.options import AbysOptions
from cr.abys.spectrum import Observation, analyse, fit_mask
from cr.degrade.conditions import damage, parse_effect
from cr.degrade.sources import load_sources
from cr.dsp.features import MfccOptions, features_of, lifter, power_spectrum
from cr.dsp.resample import resample
from cr.io.datadir import DataDir
from cr.io.model import open_twin
from cr.systems.twin.options import TwinOptions
from cr.systems.twin.sides import BASE, Sides

DAMAGE = ("microphone:chance=0.5", "noise:snr=-6..18,vary=0.6")
FLOORS = (0, 0, 0.02, 0.05)  # of the mask, as users may tune it


class Examples:
    def __init__(self, clean: DataDir, noises: Path | None, features: MfccOptions) -> None:
        base = open_twin(BASE)
        self.sources = load_sources(clean, None, noises, "train", features.framing.rate, 0)
        self.sides = Sides(base, base.options(TwinOptions))
        self.features, self.effects = features, [*map(parse_effect, DAMAGE)]

    def _masked(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        noisy, features = damage(samples, self.effects, self.sources, rng).samples, self.features
        framing = self.sides.options.framing
        mask = self.sides.analyse(resample(noisy, self.sources.rate, framing.rate)).mask
        observation = Observation(power_spectrum(noisy, features), fit_mask(mask, framing, len(noisy), features))
        return analyse(observation.masked(AbysOptions(mask_floor=rng.choice(FLOORS))), features) * lifter(features)

    def copies(self, samples: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, frames, cepstra) MFCCs. Every third has imagined errors, which stand for those of other masks."""
        mfcc = features_of(samples, self.features)
        made = [self._masked(samples, rng) if n % 3 else with_errors(mfcc, self.features, rng) for n in range(count)]
        return np.array(made, np.float32)
