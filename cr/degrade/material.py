"""The rooms, noises and voices that effects draw on."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cr.degrade import filters, interference
from cr.degrade.noise import excerpt
from cr.degrade.rooms import simulated_places, simulated_response
from cr.dsp.level import rms
from cr.dsp.resample import change_speed, fit_length

SIMULATED_ROOMS = 250
SIMULATED_ARRAYS = 10
VOICES = 300


def _one_of(signals: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    return signals[int(rng.integers(len(signals)))]


@dataclass
class Sources:
    """What damage is made from. Without `responses` or `noises`, simulated and generated ones serve."""

    rate: int
    responses: Sequence[np.ndarray] = ()
    noises: Sequence[np.ndarray] = ()
    speech: Sequence[np.ndarray] = ()
    seed: int = 0  # picks the bank of simulated rooms and of other voices
    crowd: bool = False  # whether `speech` has so many talkers that they serve as other voices unchanged
    binaural: Sequence[np.ndarray] = ()  # the responses again, as (samples, channels)
    _voices: dict[int, np.ndarray] = field(default_factory=dict)

    def response(self, rng: np.random.Generator, simulated: bool = False) -> np.ndarray:
        if simulated or not self.responses:
            return simulated_response(self.seed * SIMULATED_ROOMS + int(rng.integers(SIMULATED_ROOMS)), self.rate)
        return _one_of(self.responses, rng)

    def places(self, rng: np.random.Generator) -> Sequence[np.ndarray]:
        """The (samples, channels) responses from each place in one room."""
        if self.binaural:
            return self.binaural
        return simulated_places(self.seed * SIMULATED_ARRAYS + int(rng.integers(SIMULATED_ARRAYS)), self.rate)

    def recording(self, length: int, rng: np.random.Generator) -> np.ndarray:
        """A whole recording of noise, or generated noise of that length."""
        return _one_of(self.noises, rng) if self.noises else interference.generated_noise(length, self.rate, rng)

    def noise(self, length: int, vary: bool, rng: np.random.Generator) -> np.ndarray:
        """With `vary`, a recording is also sped up or slowed down, and coloured."""
        recording = self.recording(length, rng)
        if not self.noises:
            return recording
        if not vary:
            return excerpt(recording, length, rng)
        speed = rng.choice([0.7, 0.8, 0.9, 1.1, 1.25, 1.4])
        noise = change_speed(excerpt(recording, int(length * speed) + 1, rng), speed)
        return filters.equalise(fit_length(noise, length), self.rate, 9, rng)

    def own_voice(self, length: int, rng: np.random.Generator) -> np.ndarray:
        voice = excerpt(_one_of(self.speech, rng), length, rng)
        return voice / np.float32(rms(voice))

    def voice(self, length: int, rng: np.random.Generator) -> np.ndarray:
        if self.crowd:
            return self.own_voice(length, rng)
        index = int(rng.integers(VOICES))
        if index not in self._voices:
            own = np.random.default_rng([self.seed, index])
            speech = _one_of(self.speech, own)
            speech = excerpt(speech, min(len(speech), 4 * self.rate), own)
            self._voices[index] = interference.other_voice(speech, self.rate, own)
        voice = excerpt(self._voices[index], length, rng)
        return voice / np.float32(rms(voice))
