"""All that the twin network and the refiner learn from."""

from dataclasses import replace
from pathlib import Path

from cr.degrade.files import read_mixture
from cr.degrade.sources import load_sources
from cr.io.archive import open_archive
from cr.io.model import claim_model
from cr.systems.interface import TrainingData
from cr.systems.twin.batches import Damager
from cr.systems.twin.options import TwinOptions
from cr.systems.twin.pairs import Pairs
from cr.systems.twin.speech import Stretches, load_speech

MIXTURE = Path(__file__).with_name("mixture.conf")
CROWD = 10  # with so many talkers, a corpus is its own source of babble, and its model is nobody's in particular


class Material:
    def __init__(self, data: TrainingData, config: TwinOptions, model_dir: Path) -> None:
        self.data, self.config, framing = data, config, config.framing
        mixture = read_mixture(config.mixture or MIXTURE)
        sources = load_sources(data.clean, data.rirs, data.noises, "train", framing.rate, config.seed)
        labels = dict(open_archive(data.alignment / "ali.ark")) if data.alignment else {}
        self.speech = speech = load_speech(data.clean, framing, labels, claim_model(model_dir, "twin"))
        self.minutes, self.crowd = speech.audio.size / framing.rate / 60, len(speech.talkers) >= CROWD
        sources = replace(sources, speech=Stretches(speech), crowd=self.crowd)
        pairs = Pairs(data.clean, data.degraded, speech, framing)
        self.damager = Damager(speech, sources, mixture, config.speed_factors, pairs)
