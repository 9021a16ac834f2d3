"""Sentences in noise at every SNR."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path

from cr.corpora.chime2 import SNRS
from cr.degrade.conditions import damage, parse_effect
from cr.degrade.sources import generator, load_sources
from cr.dsp.framing import Framing
from cr.io.datadir import DataDir
from cr.pipeline.degrade import Copy, write_copies


def mix_noise(
    clean: DataDir, out: Path, noises: Path | None, part: str, seed: int, snrs: Sequence[int] = (), once: bool = False
) -> None:
    """A copy of each utterance at each SNR in dB, by default CHiME-2's, with its own draw of noise and no room.

    With `once`, each utterance has one copy, and they take the SNRs in turn.
    """
    levels = [(f"{snr}dB".replace("-", "m"), snr) for snr in dict.fromkeys(snrs or SNRS.values())]
    turns = dict(zip(clean.ids, cycle(levels)))
    sources = load_sources(clean, None, noises, part, Framing().rate, seed)

    def make(utterance: str) -> Iterator[Copy]:
        samples = clean.audio(utterance, sources.rate)[0]
        for label, snr in [turns[utterance]] if once else levels:
            rng = generator(sources.seed, label, utterance)
            mixed = damage(samples, [parse_effect(f"noise:snr={snr},vary=0")], sources, rng)
            yield Copy(f"{utterance}-{label}", utterance, "noise", mixed)

    write_copies(clean, clean.ids, make, sources.rate, out)
