"""Running exported networks with ONNX Runtime."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy

if TYPE_CHECKING:
    import onnxruntime

Weights = Mapping[str, np.ndarray]


def load_weights(content: bytes, prefix: str = "") -> dict[str, np.ndarray]:
    """The arrays of a safetensors file, with float16 widened to float32.

    A `prefix` such as "clean." selects the weights of one submodule, under the names that they have inside it.
    """
    return {
        name.removeprefix(prefix): array.astype(np.float32) if array.dtype == np.float16 else array
        for name, array in safetensors.numpy.load(content).items()
        if name.startswith(prefix)
    }


def session(graph: bytes, weights: Weights | None = None) -> onnxruntime.InferenceSession:
    """On one thread: jobs, not threads, share the cores, and results do not depend on their number."""
    import onnxruntime  # here, since commands that only read the systems' options should start quickly

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    if weights:  # the graph refers to each as to a file of that name; the session copies those that it uses
        buffers = [array.tobytes() for array in weights.values()]
        options.add_external_initializers_from_files_in_memory(list(weights), buffers, list(map(len, buffers)))
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def as_batch(frames: np.ndarray) -> np.ndarray:
    """(1, frames, ...), with the last frame repeated if their number is odd."""
    return (np.concatenate([frames, frames[-1:]]) if len(frames) % 2 else frames)[None]


class Network:
    """A graph from `export_graph` with all its weights, or an ONNX file that holds its own."""

    def __init__(self, graph: bytes, weights: Weights | None = None) -> None:
        self.session = session(graph, weights)
        self.inputs = [value.name for value in self.session.get_inputs()]

    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """The outputs for inputs in the order and the shapes in which they were exported."""
        return self.session.run(None, dict(zip(self.inputs, inputs, strict=True)))

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """Outputs with a row for each frame, from (frames, ...) inputs."""
        return [output[0, : len(inputs[0])] for output in self.run(*map(as_batch, inputs))]
