"""Running networks on a GPU."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from cr.errors import CrError
from cr.nn.runtime import Network

WARM_UP = 3  # calls after which PyTorch has made all that it makes lazily


def open_device(name: str) -> torch.device:
    """This does not yet start CUDA, which does not survive a fork."""
    if name == "cuda" and not torch.cuda.device_count():
        raise CrError(f"--device cuda: PyTorch {torch.__version__} finds no GPU that it can use")
    return torch.device(name)


class Replayed:
    """A function of tensors on a GPU, whose kernels are recorded once and then launched together as a CUDA graph.

    These networks are so small that launching their kernels one by one takes longer than running them. The function
    must not wait for the device, and its inputs must keep their shapes.
    """

    def __init__(self, function: Callable[[Sequence[Tensor]], Tensor]) -> None:
        self.function, self.calls = function, 0
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self, inputs: Sequence[Tensor]) -> Tensor:
        self.calls += 1
        if self.calls <= WARM_UP:
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                output = self.function(inputs)
            torch.cuda.synchronize()
            return output
        if self.calls == WARM_UP + 1:
            self.inputs = [tensor.clone() for tensor in inputs]
            with torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"):
                self.output = self.function(self.inputs)
        for place, tensor in zip(self.inputs, inputs, strict=True):
            place.copy_(tensor)
        self.graph.replay()
        return self.output.clone()


class DeviceNetwork(Network):
    """An exported network's stand-in, which PyTorch runs. It goes to the device at first use, in each forked job."""

    def __init__(self, module: nn.Module, device: str) -> None:
        self.module, self.device, self.moved = module.eval(), open_device(device), False

    @torch.no_grad()
    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        if not self.moved:
            self.module, self.moved = self.module.to(self.device), True
        with torch.backends.cudnn.flags(enabled=False):  # cuDNN would plan anew for each length of input
            outputs = self.module(*(torch.tensor(array, device=self.device) for array in inputs))
        return [output.cpu().numpy() for output in (outputs if isinstance(outputs, tuple) else [outputs])]
