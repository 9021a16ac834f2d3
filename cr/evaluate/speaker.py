"""Voice embeddings from Resemblyzer's pretrained encoder. The dot product of two is their speaker similarity.

The package gives the weights and the voice detector, but is not imported: that needs `pkg_resources`, which setuptools
no longer has. The tests hold this code to the package's own results.
"""

from collections.abc import Sequence

import numpy as np

from cr.evaluate.conversion import speaker_weights
from cr.evaluate.mel import HOP, mel_power
from cr.evaluate.signal_metrics import RATE
from cr.nn.runtime import load_weights

PIECE, STEP, LEAST_COVERED = 160, 77, 0.75  # frames heard at once, frames between pieces, and the last one's share
DETECTOR_WINDOW = 480  # samples
LAYERS, BATCH = 3, 64


def shorten_pauses(samples: np.ndarray) -> np.ndarray:
    """What WebRTC's detector takes for voice, with 90 ms around it. If it finds none, all is kept."""
    import _webrtcvad

    detector = _webrtcvad.create()
    _webrtcvad.init(detector)
    _webrtcvad.set_mode(detector, 3)
    windows = samples[: len(samples) // DETECTOR_WINDOW * DETECTOR_WINDOW].reshape(-1, DETECTOR_WINDOW)
    coded = np.round(windows * 32767).astype(np.int16)
    voiced = [int(_webrtcvad.process(detector, RATE, window.tobytes(), DETECTOR_WINDOW)) for window in coded]
    mostly = np.convolve(voiced, np.ones(8))[4:-3] > 4
    kept = np.convolve(mostly, np.ones(7))[3:-3] > 0
    return windows[kept].ravel() if kept.any() else samples


def _pieces(samples: np.ndarray) -> np.ndarray:
    """(pieces, PIECE, 40) overlapping stretches of mel power."""
    starts = list(range(0, max(1, len(samples) // HOP + 2 - PIECE + STEP), STEP))
    if len(starts) > 1 and len(samples) / HOP - starts[-1] < LEAST_COVERED * PIECE:
        starts.pop()
    power = mel_power(np.pad(samples, (0, max(0, (starts[-1] + PIECE) * HOP - len(samples)))), 400, 40)
    return np.stack([power[start : start + PIECE] for start in starts])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class VoiceEncoder:
    """Three LSTM layers and a linear one, trained by Resemble AI to tell talkers apart."""

    def __init__(self) -> None:
        self.weights = load_weights(speaker_weights().read_bytes())

    def _layer(self, inputs: np.ndarray, layer: int) -> np.ndarray:
        """(frames, pieces, 256) from (frames, pieces, width)."""
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        forward, back, *biases = (self.weights[f"lstm.{name}_l{layer}"] for name in names)
        outputs = np.empty((*inputs.shape[:2], back.shape[1]), np.float32)
        state = cell = np.zeros_like(outputs[0])
        for frame, values in enumerate(inputs):
            enter, keep, new, leave = np.split(values @ forward.T + state @ back.T + sum(biases), 4, axis=1)
            enter, keep, leave = (0.5 + 0.5 * np.tanh(0.5 * gate) for gate in (enter, keep, leave))
            cell = keep * cell + enter * np.tanh(new)
            outputs[frame] = state = leave * np.tanh(cell)
        return outputs

    def _encode(self, pieces: np.ndarray) -> np.ndarray:
        states = pieces.transpose(1, 0, 2)
        for layer in range(LAYERS):
            states = self._layer(states, layer)
        return _unit(np.maximum(states[-1] @ self.weights["linear.weight"].T + self.weights["linear.bias"], 0))

    def embed(self, signals: Sequence[np.ndarray]) -> np.ndarray:
        """(signals, 256) unit vectors, for signals of 30 ms or more, at 16 kHz and at the level of `set_level`."""
        each = [_pieces(shorten_pauses(signal)) for signal in signals]
        pieces = np.concatenate(each)
        codes = np.concatenate([self._encode(part) for part in np.array_split(pieces, -(-len(pieces) // BATCH))])
        return _unit(np.add.reduceat(codes, np.cumsum([0, *map(len, each[:-1])])))
