"""What a damage effect is, and the table of them. docs/extending.md shows how to add one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cr.degrade.material import Sources
from cr.errors import CrError

# What is left of the talker, from best to worst. Filtered: by a room or equaliser alone. Absent: nobody speaks.
# Foreign: only others speak.
KINDS = ("clean", "filtered", "damaged", "absent", "foreign")


@dataclass
class Signal:
    """An utterance on its way through a condition's effects. Its arrays may be replaced, but not changed in place."""

    samples: np.ndarray  # (samples,) as the earlier effects left them
    target: np.ndarray  # what restoration should give: the voice that is left, at its level
    sources: Sources
    rng: np.random.Generator  # for every random choice, so that a copy can be made again
    kind: str = "clean"
    snr: float | None = None  # dB, of the first interference added
    gain: float = 1.0  # of the talker's voice, against the clean signal
    reference: np.ndarray | None = None  # what an SNR refers to once the voice is gone
    places: Sequence[np.ndarray] = ()  # once it has several channels: the responses of its room
    place: int = 0  # the talker's among them

    @property
    def rate(self) -> int:
        return self.sources.rate


Apply = Callable[..., np.ndarray]
Parameter = tuple[float, float, float]  # the default, the lowest and the highest value


@dataclass(frozen=True)
class Definition:
    apply: Apply
    kind: str
    parameters: Mapping[str, Parameter]  # in the order in which they are drawn
    text: str  # the name of a further parameter that takes text, if any
    spatial: bool = False  # whether it takes and gives (samples, channels); other effects get one channel at a time


EFFECTS: dict[str, Definition] = {}


def effect(
    kind: str = "damaged", text: str = "", spatial: bool = False, **parameters: Parameter
) -> Callable[[Apply], Apply]:
    """Register a function as the effect of its name.

    It is called as `function(signal, **values)`, and returns samples as many as `signal.samples` and aligned with them.
    `kind` is the one of KINDS that the effect makes of clean speech.
    """

    def register(function: Apply) -> Apply:
        name = function.__name__
        if name in EFFECTS and EFFECTS[name].apply.__module__ != function.__module__:
            raise CrError(f"there is already an effect named {name}")
        if kind not in KINDS:
            raise CrError(f"{name}: its kind must be one of {', '.join(KINDS)}")
        EFFECTS[name] = Definition(function, kind, parameters, text, spatial)
        return function

    return register
