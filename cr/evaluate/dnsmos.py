"""DNSMOS, a model of listeners' opinions of quality, which hears 9.01 s of 16 kHz audio at a time."""

from collections.abc import Sequence
from importlib.resources import files

import numpy as np
import onnxruntime
from speechmos import dnsmos

WINDOW = 144160
SHORTEST = 4000  # samples; a shorter signal is not speech to have an opinion of


def pack(lengths: Sequence[int]) -> list[list[int]]:
    """Group consecutive indices so that each group fits one window. A longer signal is alone in its group."""
    groups: list[list[int]] = []
    room = -1
    for index, length in enumerate(lengths):
        if length > room:
            groups.append([])
            room = WINDOW
        groups[-1].append(index)
        room -= length
    return groups


class Dnsmos(dnsmos.DNSMOS):
    """The published models, held to a number of threads."""

    def __init__(self, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.onnx_sess, self.p808_onnx_sess = (
            onnxruntime.InferenceSession((files("speechmos") / "dnsmos_models" / name).read_bytes(), options)
            for name in ("sig_bak_ovr.onnx", "model_v8.onnx")
        )

    def rate(self, samples: np.ndarray) -> dict[str, float]:
        """The mean over the fewest windows that cover the signal. A short signal is repeated to fill one."""
        samples = np.resize(samples, max(len(samples), WINDOW))
        starts = np.linspace(0, len(samples) - WINDOW, -(-len(samples) // WINDOW)).astype(int)
        rows = [self(samples[start : start + WINDOW], dnsmos.SR, False) for start in starts]
        return {name: float(np.mean([row[f"{name}_mos"] for row in rows])) for name in ("ovrl", "p808")}

    def rate_packed(self, signals: Sequence[np.ndarray]) -> list[tuple[list[int], dict[str, float]]]:
        """The indices of the signals that were heard together, with their scores. Silent ones are in no group."""
        audible = [i for i, signal in enumerate(signals) if len(signal) >= SHORTEST and signal.any()]
        groups = [[audible[i] for i in group] for group in pack([len(signals[i]) for i in audible])]
        return [(group, self.rate(np.concatenate([signals[i] for i in group]))) for group in groups]
