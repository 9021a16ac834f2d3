"""The options of `twin`."""

import math
from dataclasses import dataclass, fields

from cr.dsp.features import FbankOptions
from cr.io.options import Stage, option
from cr.systems.options import NetworkOptions

ANY = (0, math.inf)


def same_features(one: FbankOptions, other: FbankOptions) -> bool:
    return all(getattr(one, field.name) == getattr(other, field.name) for field in fields(FbankOptions))


@dataclass(frozen=True)
class SearchOptions(NetworkOptions):
    """Those that models of every format version have."""

    candidates: int = option(
        12,
        "The nearest units to find for each frame. Their neighbours add 1.5 times as many.",
        Stage.AFFINITIES,
        (1, 1000),
    )
    label_weight: float = option(0.15, "The bonus for a unit that has the decoded label.", Stage.AFFINITIES, ANY)
    pitch_weight: float = option(
        0.5, "The cost of each octave between a unit's pitch and the predicted one.", Stage.AFFINITIES, ANY
    )
    join_cost: float = option(
        0.1, "The cost of any join, on the scale of affinities, which are cosines.", Stage.SEARCH, ANY
    )
    join_distance_cost: float = option(
        0.2,
        "A join's further cost, times one minus the cosine between the new unit's key and the skipped one's.",
        Stage.SEARCH,
        ANY,
    )
    refine: bool = option(
        True, "Fuse the units with the filtered input, and remove what is under `--low-freq`.", Stage.SYNTHESIS
    )
    fall_back: bool = option(
        True, "Pass clean speech through, and give no units to other talkers' speech.", Stage.SYNTHESIS
    )


@dataclass(frozen=True)
class TwinOptions(SearchOptions):
    mixture: str = option(
        "",
        "A file of the conditions to train on, with their shares. Empty means `cr/systems/twin/mixture.conf`.",
        Stage.DAMAGE,
    )
    from_scratch: bool = option(
        False, "Start from random weights, not from the base. Other features or `--channels` than the base's imply it."
    )
    steps: int = option(0, "Updates of the network. 0 lets the amount of speech decide.", limits=ANY)
    refiner_steps: int = option(0, "Updates of the refiner. 0 lets the network's number decide.", limits=ANY)
    separator_steps: int = option(
        0, "Updates of the separator, for several talkers. 0 lets the network's number decide.", limits=ANY
    )
    repeats: int = option(
        1, "Updates that each batch serves. More keep a GPU busy when the cores cannot damage enough.", limits=(1, 16)
    )
    batch_size: int = option(16, "Crops (short stretches of speech) in each update.", limits=(1, 256))
    crop: int = option(112, "Frames in a crop, an even number.", limits=(8, 400))
    channels: int = option(192, "The network's width.", limits=(8, 2048))
    learning_rate: float = option(0.0, "The peak of the learning rate. 0 picks one that suits the start.", limits=ANY)
    units: bool = option(True, "Use the dictionary. False gives the filter alone.", Stage.SYNTHESIS)
    widen: bool = option(
        True,
        "Make the band above 8 kHz, if the talker's speech has it. False keeps the model at 16 kHz.",
        Stage.AFFINITIES,
    )
    polish: float = option(
        0.25, "From 0, which keeps the most words, to 1, which gives the cleanest sound.", Stage.SYNTHESIS, (0, 1)
    )
