"""Conditions: chains of effects, written as `room noise:snr=-6/0/6 opus:loss=0.1..0.3`."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace

import numpy as np

from cr import plugins
from cr.degrade import binaural as _binaural  # noqa: F401
from cr.degrade import effects as _built_in  # noqa: F401 (the two register the built-in effects)
from cr.degrade.material import Sources
from cr.degrade.registry import EFFECTS, KINDS, Signal
from cr.dsp.channels import mean_of
from cr.errors import CrError


@dataclass(frozen=True)
class Effect:
    """Each parameter is a list of ranges (low, high); a use draws one range, then a value in it."""

    name: str
    parameters: dict[str, list[tuple[float, float]]]
    chance: float = 1.0
    texts: dict[str, str] = field(default_factory=dict)

    def draw(self, rng: np.random.Generator) -> dict[str, float]:
        return {name: rng.uniform(*ranges[rng.integers(len(ranges))]) for name, ranges in self.parameters.items()}


def _ranges(text: str, name: str, lowest: float, highest: float) -> list[tuple[float, float]]:
    try:
        ends = [[float(number) for number in choice.split("..", 1)] for choice in text.split("/")]
    except ValueError:
        ends = [[math.nan]]
    if not all(lowest <= end[0] <= end[-1] <= highest for end in ends):
        raise CrError(f"{name}={text}: expected a number, `a/b/c` or `a..b`, between {lowest:g} and {highest:g}")
    return [(end[0], end[-1]) for end in ends]


def _split(text: str) -> tuple[str, str]:
    """An effect's name and its settings. The user's own are imported here, and may be named as FILE.py:NAME."""
    name, _, settings = text.partition(":")
    if name not in EFFECTS:
        plugins.import_plugins("effects")
    if name not in EFFECTS and settings and "=" not in settings.partition(":")[0]:
        source, (name, _, settings) = name, settings.partition(":")
        plugins.import_source(source)
    if name not in EFFECTS:
        raise CrError(f"unknown effect `{name}`: use {', '.join(EFFECTS)}, or list your own in ${plugins.VARIABLE}")
    return name, settings


def parse_effect(text: str) -> Effect:
    (name, settings), texts = _split(text), {}
    if key := EFFECTS[name].text:  # it comes last, and may hold commas
        settings, _, texts[key] = f",{settings}".partition(f",{key}=")
        if not texts[key]:
            raise CrError(f"`{name}` needs its {key}, as in {name}:{key}='...'")
    known = {**EFFECTS[name].parameters, "chance": (1, 0, 1)}
    parameters = {key: [(default, default)] for key, (default, _, _) in known.items()}
    for setting in filter(None, settings.split(",")):
        key, _, value = setting.partition("=")
        if key not in known:
            raise CrError(f"`{name}` has no parameter `{key}`: use {', '.join(known)}")
        parameters[key] = _ranges(value, key, *known[key][1:])
    chance = parameters.pop("chance")[0][0]
    return Effect(name, parameters, chance, texts)


@dataclass
class Damaged:
    samples: np.ndarray
    kind: str  # one of KINDS
    snr: float | None  # dB, of the first interference added
    gain: float  # of the talker's voice, against the clean signal
    target: np.ndarray | None = None  # what restoration should give: the voice that is left, at its level


def _apply(effect: Effect, signal: Signal) -> np.ndarray:
    """An effect that knows one channel is applied to each, with the same random choices."""
    definition, values = EFFECTS[effect.name], effect.draw(signal.rng) | effect.texts

    def checked(one: Signal) -> np.ndarray:
        length, samples = len(one.samples), definition.apply(one, **values)
        if np.shape(samples)[: 1 if definition.spatial else None] != (length,):
            raise CrError(f"`{effect.name}` must return {length} samples, not the shape {np.shape(samples)}")
        return samples

    if definition.spatial or signal.samples.ndim == 1:
        return checked(signal)
    first, *others = np.ascontiguousarray(signal.samples.T)
    copies = [replace(signal, samples=channel, rng=deepcopy(signal.rng)) for channel in others]
    signal.samples = first
    return np.column_stack([checked(one) for one in (signal, *copies)])


def damage(
    clean: np.ndarray, effects: Sequence[Effect], sources: Sources, rng: np.random.Generator, apart: bool = False
) -> Damaged:
    """Apply the effects in order. The result is as long as `clean`, aligned with it, and does not clip.

    The channels of a binaural condition are kept with `apart`, and otherwise give way to their mean.
    """
    signal = Signal(clean, clean, sources, rng)
    for effect in effects if len(clean) else ():
        if rng.random() >= effect.chance:
            continue
        signal.kind = max(signal.kind, EFFECTS[effect.name].kind, key=KINDS.index)
        signal.samples = _apply(effect, signal)
    if not apart:
        signal.samples = mean_of(signal.samples)
    peak = float(np.abs(signal.samples).max(initial=1))
    if not math.isfinite(peak):
        raise CrError(f"`{' '.join(effect.name for effect in effects)}` gave NaN or infinity")
    samples = (signal.samples / peak).astype(np.float32)
    return Damaged(samples, signal.kind, signal.snr, signal.gain / peak, signal.target / np.float32(peak))
