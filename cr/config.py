"""Every setting of the default system, as read from a `--config` file. docs/options.md describes them."""

from dataclasses import dataclass, fields

from cr.dsp.features import FbankOptions
from cr.errors import CrError

LIMITS = {"batch_size": (1, 256), "crop": (8, 400), "channels": (8, 2048), "candidates": (1, 1000), "copies": (1, 1000)}


@dataclass(frozen=True)
class Config(FbankOptions):
    # Features: compute-fbank-feats' options, with our defaults.
    frame_length: float = 32.0
    frame_shift: float = 16.0
    snip_edges: bool = False
    window_type: str = "hanning"
    preemphasis_coefficient: float = 0.0
    remove_dc_offset: bool = False
    num_mel_bins: int = 80
    low_freq: float = 55.0

    # Training data.
    seed: int = 0
    speeds: str = "0.92,0.96,1,1.04,1.08"
    copies: int = 4
    mixture: str = ""

    # Networks.
    steps: int = 5000
    refiner_steps: int = 1000
    batch_size: int = 20
    crop: int = 80
    channels: int = 128
    learning_rate: float = 0.005

    # Search.
    candidates: int = 12
    label_weight: float = 0.15
    pitch_weight: float = 0.5
    join_cost: float = 0.1
    join_distance_cost: float = 0.2

    # Synthesis.
    refine: bool = True
    fall_back: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.use_energy:
            raise CrError("--use-energy must be false: the networks take log-mel bands alone")
        for field in fields(self)[len(fields(FbankOptions)) :]:
            lowest = 1 if field.type is int and field.name != "seed" else 0
            if field.type in (int, float) and getattr(self, field.name) < lowest:
                raise CrError(f"--{field.name.replace('_', '-')} must be at least {lowest}")
        for name, (lowest, highest) in LIMITS.items():
            if not lowest <= getattr(self, name) <= highest:
                raise CrError(f"--{name.replace('_', '-')} must lie between {lowest} and {highest}")
        if self.crop % 2:
            raise CrError("--crop must be even")
        if not all(0.5 <= speed <= 2 for speed in self.speed_factors):
            raise CrError("--speeds must lie between 0.5 and 2")

    @property
    def speed_factors(self) -> list[float]:
        try:
            return sorted({float(speed) for speed in self.speeds.split(",")})
        except ValueError as error:
            raise CrError(f"--speeds={self.speeds} must be numbers separated by commas") from error


RESTORATION_OPTIONS = tuple(field.name for field in fields(Config))[-7:]  # may change after training
