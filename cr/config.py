"""Every setting, as read from a `--config` file. docs/options.md and docs/paper.md describe them."""

from dataclasses import dataclass, fields, replace

from cr.dsp.features import FbankOptions
from cr.errors import CrError
from cr.io.options import check_ranges, flag

LIMITS = {
    "batch_size": (1, 256),
    "crop": (8, 400),
    "channels": (8, 2048),
    "candidates": (1, 1000),
    "copies": (1, 1000),
    "paper_mel_bins": (3, 128),
    "chunk": (1, 100),
    "kept_transitions": (1, 100_000_000),
    "gamma": (1e-6, 1e12),
    "euclidean_gamma": (1e-6, 1e12),
    "paired_layers": (1, 16),
    "paired_width": (1, 8192),
    "paired_dropout": (0, 0.9),
    "paired_batch": (1, 8192),
    "nmf_envelope_bases": (1, 500),
    "nmf_envelope_frames": (1, 32),
    "nmf_excitation_bases": (1, 1000),
}


@dataclass(frozen=True)
class FeatureOptions(FbankOptions):
    """compute-fbank-feats' options, with our defaults."""

    frame_length: float = 32.0
    frame_shift: float = 16.0
    snip_edges: bool = False
    window_type: str = "hanning"
    preemphasis_coefficient: float = 0.0
    remove_dc_offset: bool = False
    num_mel_bins: int = 80
    low_freq: float = 55.0


@dataclass(frozen=True)
class TrainingOptions:
    seed: int = 0
    speeds: str = "0.92,0.96,1,1.04,1.08"
    copies: int = 4
    mixture: str = ""
    steps: int = 5000
    refiner_steps: int = 1000
    batch_size: int = 20
    crop: int = 80
    channels: int = 128
    learning_rate: float = 0.005


@dataclass(frozen=True)
class RestorationOptions:
    candidates: int = 12
    label_weight: float = 0.15
    pitch_weight: float = 0.5
    join_cost: float = 0.1
    join_distance_cost: float = 0.2
    refine: bool = True
    fall_back: bool = True


@dataclass(frozen=True)
class PaperOptions:
    validation: int = 10
    paper_mel_bins: int = 22
    chunk: int = 11
    tau: int = 6
    kept_transitions: int = 10_000_000
    hop: int = 5
    gamma: float = 4.0
    euclidean_gamma: float = 1.0
    shortlist: int = 256

    paired_layers: int = 4
    paired_width: int = 1024
    paired_dropout: float = 0.2
    paired_steps: int = 6000
    paired_batch: int = 64
    paired_learning_rate: float = 0.003

    nmf_envelope_bases: int = 50
    nmf_envelope_frames: int = 8
    nmf_excitation_bases: int = 100
    nmf_lifter: int = 30
    nmf_iterations: int = 50
    nmf_fitted_band: float = 3400.0
    nmf_narrow_band: float = 4000.0


@dataclass(frozen=True)
class Config(PaperOptions, RestorationOptions, TrainingOptions, FeatureOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.use_energy:
            raise CrError("--use-energy must be false: the networks take log-mel bands alone")
        for field in fields(self)[len(fields(FbankOptions)) :]:
            lowest = 1 if field.type is int and field.name != "seed" else 0
            if field.type in (int, float) and getattr(self, field.name) < lowest:
                raise CrError(f"{flag(field.name)} must be at least {lowest}")
        check_ranges(self, {**LIMITS, "tau": (1, self.chunk), "hop": (1, self.chunk)})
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

    @property
    def paper_features(self) -> FbankOptions:
        return replace(self, num_mel_bins=self.paper_mel_bins)


def _names(options: type, prefix: str = "") -> tuple[str, ...]:
    return tuple(field.name for field in fields(options) if field.name.startswith(prefix))


FEATURES = _names(FeatureOptions)
_CHUNKS = (*FEATURES, "validation", "paper_mel_bins", "chunk", "tau", "kept_transitions")
# For each kind of model, the settings that training fixes, and those that may change afterwards.
FIXED = {
    **dict.fromkeys(["twin", "mask", "mapping"], (*FEATURES, *_names(TrainingOptions))),
    "paired": (*_CHUNKS, "seed", *_names(PaperOptions, "paired_")),
    "euclidean": _CHUNKS,
    "nmf": (*FEATURES, "validation", "seed", *_names(PaperOptions, "nmf_")),
}
ADJUSTABLE = {
    **dict.fromkeys(FIXED, ()),
    "twin": _names(RestorationOptions),
    "paired": ("hop", "gamma", "shortlist"),
    "euclidean": ("hop", "euclidean_gamma"),
}
