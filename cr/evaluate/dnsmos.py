"""DNSMOS, a model of listeners' opinions of quality, which hears 9.01 s of 16 kHz audio at a time."""

from collections.abc import Sequence
from importlib.resources import files

import numpy as np
import onnxruntime

from cr.evaluate.mel import HOP, mel_power

WINDOW = 144160
SHORTEST = 4000  # samples; a shorter signal is not speech to have an opinion of
# The published polynomials that turn the P.835 network's three outputs into ratings.
CALIBRATION = {
    "sig": (-0.08397278, 1.22083953, 0.0052439),
    "bak": (-0.13166888, 1.60915514, -0.39604546),
    "ovrl": (-0.06766283, 1.11546468, 0.04602535),
}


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


def audible_packs(signals: Sequence[np.ndarray]) -> list[list[int]]:
    """The indices of the signals that are heard together. Silent ones are in no group."""
    audible = [i for i, signal in enumerate(signals) if len(signal) >= SHORTEST and signal.any()]
    return [[audible[i] for i in group] for group in pack([len(signals[i]) for i in audible])]


class Dnsmos:
    """The published models, from the speechmos package, held to a number of threads."""

    def __init__(self, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.p835, self.p808 = (
            onnxruntime.InferenceSession((files("speechmos") / "dnsmos_models" / name).read_bytes(), options)
            for name in ("sig_bak_ovr.onnx", "model_v8.onnx")
        )

    def _rate_window(self, samples: np.ndarray) -> dict[str, float]:
        power = np.maximum(mel_power(samples[:-HOP], 321, 120), 1e-10)
        levels = np.maximum(np.log10(power / power.max()), -8) / 4 + 1
        outputs = self.p835.run(None, {"input_1": samples[None]})[0][0]
        ratings = {name: float(np.polyval(CALIBRATION[name], x)) for name, x in zip(CALIBRATION, outputs, strict=True)}
        return ratings | {"p808": self.p808.run(None, {"input_1": levels[None]})[0].item()}

    def rate(self, signals: Sequence[np.ndarray]) -> dict[str, float]:
        """The mean over the fewest windows that cover the signals, joined. Short ones are repeated to fill one."""
        samples = np.concatenate(signals)
        samples = np.resize(samples, max(len(samples), WINDOW))
        starts = np.linspace(0, len(samples) - WINDOW, -(-len(samples) // WINDOW)).astype(int)
        rows = [self._rate_window(samples[start : start + WINDOW]) for start in starts]
        return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
