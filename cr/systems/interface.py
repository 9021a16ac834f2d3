"""What a system must do, and what all of them then share: any sample rate, any length, and the Python call."""

import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cr import plugins
from cr.asr.inventory import UNKNOWN
from cr.dsp.beamforming import beamform
from cr.dsp.channels import downmix, shares
from cr.dsp.features import FbankOptions, features_of
from cr.dsp.level import relative, running_level
from cr.dsp.resample import fit_length, resample
from cr.dsp.stft import istft, stft
from cr.dsp.threads import one_thread
from cr.errors import CrError
from cr.io.datadir import DataDir
from cr.io.model import NETWORK, Part, config_facts, write_part
from cr.io.options import parse_options
from cr.systems.arrays import as_rate, as_recording, is_batch
from cr.systems.blocks import Restored, Track, at_rate, between_pauses
from cr.systems.options import SystemOptions
from cr.systems.streaming import hand_over, windows
from cr.systems.talkers import Speaking, Turn, find_talker, followed_by

DEFINED: dict[str, type[System]] = {}  # every system whose class has been imported, by name


class Features(NamedTuple):
    mel: np.ndarray  # (frames, bands) log-mel relative to the level
    level: np.ndarray  # (frames, 1)

    @property
    def amplitude(self) -> np.ndarray:
        """(frames,) the mean over the bands."""
        return np.exp((self.mel + self.level) / 2).mean(1)


@dataclass(frozen=True)
class TrainingData:
    """What a system may learn from. It is given only the fields that its `takes` names, and `clean`."""

    clean: DataDir
    mixed: DataDir | None = None  # damaged copies of `clean`, as `cr degrade-train` writes them
    alignment: Path | None = None  # what `cr align` wrote for `clean`, if that has transcripts
    rirs: Path | None = None  # folders of room responses and of noise, for a system that makes its own damage
    noises: Path | None = None
    degraded: Sequence[Path] = ()  # damaged recordings of `clean`
    init: Path | None = None  # a model to fine-tune
    twin: Path | None = None  # a model of the default system


def level_features(samples: np.ndarray, options: FbankOptions) -> Features:
    mel = features_of(samples, options)
    level = running_level(mel, options.framing)
    return Features(relative(mel, level), level)


class System(ABC):
    """A way to restore speech. A subclass sets `name`, and defines `train`, `load` and `restore`.

    The class stands for the method, and an instance for one trained model. docs/extending.md has a whole example.
    """

    name: ClassVar[str]  # for `cr train --system`, and stored in its models
    Options: ClassVar[type[SystemOptions]] = SystemOptions
    takes: ClassVar[tuple[str, ...]] = ()  # fields of TrainingData; `cr train` makes "mixed" and "alignment" if need be

    tracks = False  # whether what it restores comes with a Track
    transcribes = False  # whether `transcribe` finds words
    talkers: Sequence[str] = ()  # the names of those whom `parts` tells apart
    # A method that gives (frames, bins) gains from 0 to 1, which keep the speech in (samples,) at the model's rate:
    # anybody's, if its second argument is true. With it, several channels are beamformed. Without, they are averaged.
    speech_mask: Callable[[np.ndarray, bool], np.ndarray] | None = None

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            return
        if not re.fullmatch("[a-z][a-z0-9_]*", cls.name):
            raise CrError(f"{cls.__name__}: a system's name is of lower-case letters, digits and _, not {cls.name!r}")
        earlier = DEFINED.get(cls.name, cls)
        if earlier.__qualname__ != cls.__qualname__ or earlier.__module__.startswith("cr.") and earlier is not cls:
            raise CrError(f"{cls.__name__}: there is already a system named {cls.name}, in {earlier.source()}")
        DEFINED[cls.name] = cls

    @classmethod
    def source(cls) -> str:
        """The file or module that defines this system."""
        return plugins.source_of(sys.modules[cls.__module__])

    @classmethod
    @abstractmethod
    def train(cls, data: TrainingData, config: Any, model_dir: Path, device: str) -> None:
        """Learn from `data`, and `save` a whole model. `config` is an instance of `Options`.

        `model_dir` outlasts a broken run, so checkpoints may be kept there.
        """

    @classmethod
    def save(cls, model_dir: Path, config: SystemOptions, **facts: Any) -> AbstractContextManager[Path]:
        """Yield a folder to fill with the model's files. It appears whole, with the settings and any JSON `facts`."""
        if not cls.__module__.startswith("cr."):
            facts["source"] = cls.source()  # only ever shown, to say what is missing
        return write_part(model_dir, NETWORK, {"kind": cls.name, "config": config_facts(config), **facts})

    def __init__(self, part: Part, config: Any, device: str = "cpu") -> None:
        self.part, self.config, self.framing, self.device = part, config, config.framing, device
        self._home = part.path.absolute()
        self.rate = self.framing.rate  # in Hz, of the widest audio that it makes; `load` may raise it
        self.load()

    @abstractmethod
    def load(self) -> None:
        """Read what `train` saved, through `self.part`."""

    @abstractmethod
    def restore(self, samples: np.ndarray) -> Restored:
        """Restore (samples,) float32 audio at the model's rate: one block, of one frame to 27 s."""

    @property
    def fingerprint(self) -> str:
        """What tells this model from any other."""
        return self.part.fingerprint

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the model's place and settings, not its weights. Unpickling opens it again."""
        part = replace(self.part, path=self._home)
        return _reopen, (self.source(), type(self).__name__, part, config_facts(self.config), self.device)

    def loudness(self, samples: np.ndarray) -> np.ndarray:
        """(frames,) the amplitude of the clean speech. By default, the input's. Long recordings are cut in its dips."""
        return self.features(samples).amplitude

    def transcribe(self, path: np.ndarray) -> list[tuple[str, int, int]]:
        """The words of a track's path, each with its first frame and its number of frames."""
        return []

    def talker(self, path: np.ndarray) -> str:
        """Whose speech a track's path uses most."""
        return UNKNOWN

    def prepare_talkers(self) -> None:
        """Get ready for `parts`, or raise if this model cannot tell talkers apart."""
        raise CrError(f"{self.part.path.parent}: cannot tell talkers apart; make a model with `cr enrol` or `cr train`")

    def parts(self, block: np.ndarray, rate: int, talkers: Sequence[str]) -> list[Speaking]:
        """What each of some `talkers` says in (samples,) at `rate` Hz, at that rate and not yet restored."""
        raise NotImplementedError

    def find_talker(self, name: str | None) -> str | None:
        """The one of `talkers` whom a user means, if any is named."""
        if name is None:
            return None
        self.prepare_talkers()
        return find_talker(name, self.talkers, self.part.path.parent)

    def output_rate(self, rate: int) -> int:
        return max(rate, self.rate)

    def features(self, samples: np.ndarray) -> Features:
        return level_features(samples, self.config)

    def _speech(self, rate: int, samples: np.ndarray, anybody: bool) -> np.ndarray:
        """What `speech_mask` leaves of (samples,) at `rate` Hz."""
        assert self.speech_mask
        heard = resample(samples, rate, self.framing.rate)
        spectra = stft(heard, self.framing, "sine") * self.speech_mask(heard, anybody)
        speech = istft(spectra, self.framing, len(heard), "sine")
        return fit_length(resample(speech, self.framing.rate, rate), len(samples))

    def mono(self, pieces: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
        """(samples,) pieces of a recording, from such pieces or from (samples, channels) shares of the mean."""
        rest = iter(pieces)
        if (first := next(rest, None)) is None:
            return
        pieces = chain([first], rest)
        if first.ndim == 1:
            yield from pieces
        elif self.speech_mask is None:
            yield from (piece.sum(1) for piece in pieces)
        else:
            yield from beamform(pieces, rate, partial(self._speech, rate), self.framing.rate)

    def blocks(self, pieces: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
        """Regroup a recording into blocks of bounded length that end in pauses. Each is restored on its own."""
        return between_pauses(pieces, as_rate(rate), one_thread()(self.loudness), self.framing)

    def unframed(self, samples: np.ndarray) -> Restored:
        """Audio shorter than a frame is kept as it is."""
        return Restored(np.zeros_like(samples), np.ones(1))

    @one_thread()
    def _block(self, block: np.ndarray, rate: int, output_rate: int, talker: str | None = None) -> Restored:
        if talker is not None:
            block = self.parts(block, rate, [talker])[0].samples
        samples = resample(block, rate, self.framing.rate)
        restored = self.restore(samples) if self.framing.count(len(samples)) else self.unframed(samples)
        return at_rate(restored, samples, block, rate, output_rate, self.framing)

    def in_blocks(
        self, pieces: Iterable[np.ndarray], rate: int, output_rate: int, talker: str | None = None
    ) -> Iterator[Restored]:
        """Restore the (samples,) pieces of a recording in long blocks, which is quickest."""
        talker = self.find_talker(talker)
        return (self._block(block, rate, output_rate, talker) for block in self.blocks(pieces, rate))

    def separated(
        self, pieces: Iterable[np.ndarray], rate: int, output_rate: int, turns: Mapping[str, list[Turn]]
    ) -> Iterator[dict[str, np.ndarray]]:
        """As `in_blocks`, with the samples of each talker of `turns`, whose lists are filled."""
        seconds = 0.0
        for block in self.blocks(pieces, rate):
            parts = dict(zip(turns, self.parts(block, rate, list(turns)), strict=True))
            for talker, part in parts.items():
                followed_by(turns[talker], part.turns, seconds)
            yield {talker: self._block(part.samples, rate, output_rate).samples for talker, part in parts.items()}
            seconds += len(block) / rate

    def stream(
        self,
        pieces: Iterable[Any],
        rate: int,
        output_rate: int | None = None,
        mean: bool = False,
        talker: str | None = None,
    ) -> Iterator[Restored]:
        """Restore a recording as its pieces arrive. The `samples` of the results lag by at most 1.44 s of input.

        Each piece is as a recording of `enhance`. Several channels are beamformed, unless their `mean` is asked for.
        """
        rate, output_rate = as_rate(rate), as_rate(output_rate or rate)
        ahead, talker = np.zeros(0, np.float32), self.find_talker(talker)
        for window, first, start, end in windows(map(as_recording, pieces), rate):
            block = downmix(window) if mean else np.concatenate(list(self.mono([shares(window)], rate)))
            restored = self._block(block, rate, output_rate, talker)
            origin, begin, stop = (round(place * output_rate / rate) for place in (first, start, end))
            new = fit_length(restored.samples[begin - origin :], stop - begin)
            frames = slice(
                *(round((place - first) / rate * self.framing.rate / self.framing.hop) for place in (start, end))
            )
            track = restored.track and Track(*(values[frames] for values in restored.track))
            yield Restored(hand_over(ahead, new, output_rate), track=track)
            ahead = restored.samples[stop - origin :]

    def unrestored(self, pieces: Iterable[np.ndarray], rate: int, output_rate: int) -> Iterator[Restored]:
        """As `in_blocks`, but the audio is kept as it is."""
        for block in self.blocks(pieces, rate):
            yield at_rate(self.unframed(block[:0]), block[:0], block, rate, output_rate, self.framing)

    def enhance(self, samples: Any, rate: int, output_rate: int | None = None, talker: str | None = None) -> Any:
        """Restore one recording, or a list of them, given as NumPy arrays or PyTorch tensors.

        A recording is (samples,), (samples, channels) or (channels, samples): floats with full scale 1, or signed
        integers. Several channels are beamformed. Each recording gives a mono float32 array, as long as the input and
        aligned with it, at `rate` Hz unless `output_rate` is given. With `talker`, everybody else is removed.
        """
        rates = as_rate(rate), as_rate(output_rate or rate)
        recordings = [as_recording(one) for one in (samples if is_batch(samples) else [samples])]
        streams = (self.in_blocks(self.mono([shares(one)], rates[0]), *rates, talker) for one in recordings)
        restored = [np.concatenate([block.samples for block in stream]) for stream in streams]
        return restored if is_batch(samples) else restored[0]

    def separate(self, samples: Any, rate: int, output_rate: int | None = None) -> dict[str, Speaking]:
        """The restored `samples` and the `turns` of each of `talkers`, from one recording as `enhance` takes it."""
        self.prepare_talkers()
        rates, turns = (as_rate(rate), as_rate(output_rate or rate)), {name: list[Turn]() for name in self.talkers}
        blocks = list(self.separated(self.mono([shares(as_recording(samples))], rates[0]), *rates, turns))
        return {name: Speaking(np.concatenate([block[name] for block in blocks]), turns[name]) for name in turns}


def _reopen(source: str, name: str, part: Part, settings: dict[str, str], device: str) -> System:
    system = getattr(plugins.import_source(source), name)
    return system(part, parse_options(system.Options, settings, part.path), device)


class Searcher(System):
    """A system with a dictionary, whose three steps can also run as separate programs."""

    size: int  # units
    predicted: int  # columns of predictions
    exhaustive = False  # whether it always scores every unit

    @abstractmethod
    def affinities(self, samples: np.ndarray, dense: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(steps, K) affinities and their units, which are all if `dense`, and (steps, predicted) predictions."""

    @abstractmethod
    def search(self, affinity: np.ndarray, units: np.ndarray) -> np.ndarray:
        """(steps,) units."""

    @abstractmethod
    def resynthesise(self, samples: np.ndarray, predictions: np.ndarray, path: np.ndarray) -> Restored: ...

    def restore(self, samples: np.ndarray) -> Restored:
        affinity, units, predictions = self.affinities(samples)
        return self.resynthesise(samples, predictions, self.search(affinity, units))
