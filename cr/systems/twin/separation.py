"""Parting the talkers of a block of audio, without PyTorch."""

from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np

from cr.dsp.features import FULL_SCALE
from cr.dsp.stft import power
from cr.io.model import SEPARATOR, WEIGHTS, Part, open_part, own_separator
from cr.nn.runtime import Network, as_batch, load_weights
from cr.search.dictionary import Dictionary
from cr.synthesis.decisions import decide
from cr.systems.talkers import by_talker
from cr.systems.twin.options import TwinOptions
from cr.systems.twin.sides import BASE
from cr.systems.twin.spectra import Heard, hear, log_power

SEPARATOR_FILE, ENCODER_FILE = "separator.onnx", "encoder.onnx"
TOGETHER = 8  # the most talkers whose masks are found jointly, which bounds the memory
PAUSE = 0.1  # of the mean power; quieter frames tell more of the microphone than of the voice
SAMPLE, LONGEST = 12, 10  # utterances from which a talker's voice is learnt, and seconds of each


def separator_of(network: Part) -> Part:
    """A model's own separator, if one was trained with its present network, and otherwise the base's."""
    return own_separator(network) or open_part(BASE, SEPARATOR)


def sample_speech(
    dictionary: Dictionary, recordings: Sequence[Sequence[str]], rate: int
) -> dict[str, list[np.ndarray]]:
    """Some utterances of each talker, each at the middle one of its speeds. `recordings` are utterances and talkers."""
    versions = by_talker(recordings, range(len(recordings)))

    def audio(numbers: list[int]) -> np.ndarray:
        first, end = np.searchsorted(dictionary.recording, np.int32(numbers[len(numbers) // 2]) + np.int32([0, 1]))
        return dictionary.audio[dictionary.centres[first] : dictionary.centres[end - 1]][: LONGEST * rate] / FULL_SCALE

    spread = {talker: list(spoken.values())[:: 1 + len(spoken) // SAMPLE] for talker, spoken in versions.items()}
    return {talker: [audio(numbers).astype(np.float32) for numbers in chosen] for talker, chosen in spread.items()}


class Separation:
    """The separator, with the voices of the talkers of whom it is given some clean `speech`."""

    def __init__(self, part: Part, speech: dict[str, list[np.ndarray]]) -> None:
        self.options, weights = part.options(TwinOptions), part.checked(WEIGHTS)
        self.network = Network(part.checked(SEPARATOR_FILE), load_weights(weights, "separator."))
        encoder = Network(part.checked(ENCODER_FILE), load_weights(weights, "encoder."))

        def encoded(samples: np.ndarray) -> np.ndarray:
            spectra = hear(samples, self.options).spectra
            loudness = power(spectra).sum(1)
            return encoder(log_power(spectra))[0][loudness >= PAUSE * loudness.mean()]

        self.voices = {talker: np.concatenate([*map(encoded, said)]).mean(0) for talker, said in speech.items()}

    def _streams(self, heard: Heard, wanted: Sequence[str]) -> Iterator[tuple[str, tuple[np.ndarray, np.ndarray]]]:
        """Talkers, each with their (frames, bins) spectra and (frames,) logits of speaking."""
        frames = len(heard.level)
        planes = as_batch(heard.planes)
        for group in batched(self.voices, TOGETHER, strict=False):
            if not set(group).isdisjoint(wanted):
                voices = np.array([[self.voices[talker] for talker in group]])
                filtered, speaks, _ = self.network.run(planes, voices, np.ones(voices.shape[:2], np.float32))
                for talker, own, logits in zip(group, filtered[0], speaks[0], strict=True):
                    yield talker, (own[:frames].view(np.complex64)[..., 0], logits[:frames])

    def part(self, heard: Heard, wanted: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each of the `wanted` talkers, their (frames, bins) spectra and (frames,) whether they speak."""
        found = dict(self._streams(heard, wanted))
        return [(found[talker][0], decide(found[talker][1], self.options.framing)) for talker in wanted]
