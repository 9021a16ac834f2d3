"""The built-in recogniser."""

from dataclasses import dataclass

from cr.asr.frontend import Frontend, delta_matrix
from cr.asr.gmm import Gmm
from cr.asr.graph import Graph
from cr.dsp.features import MfccOptions

MFCC = MfccOptions(use_energy=False)


def builtin_frontend(per_speaker: bool) -> Frontend:
    """Deltas and double deltas, then mean and variance normalisation."""
    return Frontend(delta_matrix(MFCC.num_ceps), per_speaker=per_speaker)


@dataclass(frozen=True)
class Recogniser:
    """`graph` holds whole sentences, and `gmm` models the MFCCs above as `builtin_frontend` transforms them."""

    gmm: Gmm
    graph: Graph
    per_speaker: bool
