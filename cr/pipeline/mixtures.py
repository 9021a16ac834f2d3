"""Sentences in noise at every SNR, and pairing damaged utterances with the speech in them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cr.corpora.chime2 import SNRS
from cr.degrade.conditions import damage, parse_effect
from cr.dsp.framing import Framing
from cr.errors import CrError
from cr.io.datadir import DataDir
from cr.pipeline.degrade import Copy, generator, load_sources, write_copies


def mix_noise(clean: DataDir, out: Path, noises: Path | None, part: str, seed: int) -> None:
    """A copy of each utterance at each of CHiME-2's SNRs, each with its own draw of noise, and no room."""
    sources = load_sources(clean, None, noises, part, Framing().rate, seed)

    def make(utterance: str) -> Iterator[Copy]:
        samples = clean.audio(utterance, sources.rate)[0]
        for label, snr in SNRS.items():
            rng = generator(sources.seed, label, utterance)
            mixed = damage(samples, [parse_effect(f"noise:snr={snr},vary=0")], sources, rng)
            yield Copy(f"{utterance}-{label}", utterance, "noise", mixed)

    write_copies(clean, clean.ids, make, sources.rate, out)


class Mixtures:
    """Noisy utterances and the speech in them, paired by `utt2clean` or else by id, and scaled by any `utt2gain`."""

    def __init__(self, noisy: DataDir, clean: DataDir) -> None:
        self.noisy, self.clean = noisy, clean
        self.origins = {key: key for key in noisy.ids} | (noisy.table("utt2clean") or {})
        try:
            self._gains = {key: float(text) for key, text in (noisy.table("utt2gain") or {}).items()}
        except ValueError as error:
            raise CrError(f"{noisy.path / 'utt2gain'}: {error}") from error

    def audio(self, key: str, rate: int) -> tuple[np.ndarray, np.ndarray]:
        """(samples,) of the mixture and of its speech."""
        mixture, speech = self.noisy.audio(key, rate)[0], self.clean.audio(self.origins[key], rate)[0]
        if len(mixture) != len(speech):
            raise CrError(f"{key} has {len(mixture)} samples, but {len(speech)} in {self.clean.path}")
        return mixture, speech * self._gains.get(key, 1.0)
