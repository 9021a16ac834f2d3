"""The settings of analysis-by-synthesis."""

import math
from dataclasses import dataclass

from cr.errors import CrError
from cr.io.options import check_ranges, flag

CHOICES = {"axis": ("mel", "linear"), "target": ("masked", "noisy")}
RANGES = {
    "mask_floor": (0, 1),
    "mask_exponent": (0, 10),
    "alpha": (0, 1),
    "guide_share": (0, 1),
    "bound": (0, math.inf),
    "widening": (0, 100),
    "iterations": (0, 10_000),
    "refreshes": (0, 100),
    "acoustic_scale": (0.001, 10),
    "lattice_beam": (0.1, 30),
    "decoder_widening": (0, 100),
}


@dataclass(frozen=True)
class AbysOptions:
    """The method as published has target=noisy, bound=0 and widening=0. Direct masking has iterations=0."""

    mask_floor: float = 0.02  # direct masking scales amplitudes by max(mask, floor) ** exponent
    mask_exponent: float = 1.0
    alpha: float = 0.5
    guide_share: float = 0.8  # of the scores by which paths are chosen, if there is a guide; the rest is the GMM's
    axis: str = "mel"
    target: str = "masked"  # the spectrum to match where the mask trusts it
    bound: float = 1.0  # the weight of the penalty for exceeding the noisy energy
    widening: float = 0.25  # the share of the features' variance that is added to each Gaussian of the prior
    iterations: int = 8  # of L-BFGS, for each lattice
    refreshes: int = 0  # further lattices, each from the features so far
    acoustic_scale: float = 0.1
    lattice_beam: float = 6.0
    decoder_widening: float = 0.0  # as `widening`, for the recogniser that transcribes the result

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise CrError(f"{flag(name)} must be {' or '.join(choices)}")
        check_ranges(self, RANGES)
