"""Exporting networks as ONNX, so that restoration needs no PyTorch.

The graph and the weights can be separate files. Exporting a graph takes seconds, and saving weights takes none, so
a fine-tuned network reuses the graph of the one that it started from. `cr.nn.runtime` puts the two together.
"""

import logging
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import safetensors.torch
import torch
from onnxscript import ir, optimizer, rewriter
from torch import Tensor, nn

from cr.errors import CrError

Axes = Mapping[int, object]  # the axes of an input whose length varies, each with its torch.export.Dim
FRAMES: Axes = {1: torch.export.Dim.DYNAMIC}
EVEN_FRAMES: Axes = {1: 2 * torch.export.Dim("pairs")}
MOST_WEIGHT = 64.0  # as an integer. AVX2 adds pairs of products in 16 bits, which larger weights would overflow


def _trace(network: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str], axes: list[Axes]) -> ir.Model:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns of every library that is not installed
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=axes,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    assert program
    return program.model


def _serialise(model: ir.Model) -> bytes:
    ir.passes.common.ClearMetadataAndDocStringPass()(model)  # stack traces, with this machine's paths
    proto = ir.to_proto(model)
    proto.graph.ClearField("value_info")
    return proto.SerializeToString()


def _use_integers(model: ir.Model, prefix: str) -> None:
    """Multiply in 8 bits by the matrices whose names begin so. ONNX Runtime rounds them when it opens the graph."""

    def in_floats(op: Any, rows: ir.Value, weight: ir.Value) -> ir.Value:
        return op.MatMul(rows, op.Transpose(weight))

    def in_integers(op: Any, rows: ir.Value, weight: Any) -> ir.Value:
        largest = op.ReduceMax(op.Abs(weight), op.Constant(value_ints=[1]), keepdims=0)
        scale = op.Div(op.Max(largest, op.Constant(value_float=1e-20)), op.Constant(value_float=MOST_WEIGHT))
        zeros = op.Constant(value=ir.tensor([0] * weight.shape[0], ir.DataType.INT8))
        rounded = op.Transpose(op.QuantizeLinear(weight, scale, zeros, axis=0))
        return op.DynamicQuantizeMatMul(rows, rounded, scale, _domain="com.microsoft")

    rule = rewriter.RewriteRule(in_floats, in_integers, lambda _, weight, **__: weight.name.startswith(prefix))
    rule.apply_to_model(model)


def export_graph(
    network: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    axes: Axes | Sequence[Axes] = FRAMES,
    coarse: str | None = None,
) -> bytes:
    """The ONNX graph of `network(*inputs.values())`, with a place for each entry of `state_dict()` but not its value.

    `inputs` are named examples, whose varying axes must be longer than 2. `axes` says which those are, for all the
    inputs or for each in turn. By default it is the second, as in (1, frames, width). The linear layers of the
    submodule named `coarse` compute with 8-bit integers, which is nearly twice as fast.
    """
    model = _trace(network, inputs, outputs, [axes] * len(inputs) if isinstance(axes, Mapping) else list(axes))
    graph, state = model.graph, network.state_dict()

    # While the weights are inputs, the optimiser cannot fold their present values into the graph.
    weights = {name: graph.initializers.pop(name) for name in state if name in graph.initializers}
    for weight in weights.values():
        weight.const_value = None
        graph.inputs.append(weight)
    optimizer.optimize(model)
    if coarse:
        _use_integers(model, f"{coarse}.")
    for name, weight in weights.items():
        graph.inputs.remove(weight)
        like = ir.tensor(state[name].cpu().numpy())
        weight.const_value = ir.ExternalTensor(
            name, 0, like.nbytes, like.dtype, shape=ir.Shape(state[name].shape), name=name
        )
        if weight.uses():
            graph.register_initializer(weight)

    return _serialise(model)


def to_onnx(network: nn.Module, width: int, outputs: Sequence[str]) -> bytes:
    """One ONNX file, weights included, of a network that takes (1, frames, width) with an even number of frames."""
    model = _trace(network, {"features": torch.zeros(1, 32, width)}, outputs, [EVEN_FRAMES])
    return _serialise(optimizer.optimize(model))


def export_weights(network: nn.Module, half: bool = False) -> bytes:
    """`state_dict()` as a safetensors file. `half` stores the matrices, which are nearly all of it, as float16."""
    weights = {
        name: tensor.to("cpu", torch.float16 if half and tensor.is_floating_point() and tensor.ndim > 1 else None)
        for name, tensor in network.state_dict().items()
    }
    if broken := [name for name, tensor in weights.items() if not tensor.isfinite().all()]:
        raise CrError(f"training diverged, as {broken[0]} is not finite: lower the learning rate")
    return safetensors.torch.save({name: tensor.contiguous().clone() for name, tensor in weights.items()})
