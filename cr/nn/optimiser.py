"""An optimiser that needs about half of AdamW's steps on these small networks."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

DAMPING = 1e-6  # of each eigenvalue, relative to the norm of its matrix
ITERATIONS = 24  # enough for eigenvalues as small as the damping


def root_by_eigenvalues(grams: Tensor) -> Tensor:
    """The damped inverse square roots of (count, side, side) matrices that are symmetric and have a norm up to 1."""
    values, vectors = torch.linalg.eigh(grams)
    return vectors * (values.clamp(min=0) + DAMPING).rsqrt()[:, None] @ vectors.mT


def root_by_products(grams: Tensor) -> Tensor:
    """The same by the Newton-Schulz iteration, since a GPU is slow to find eigenvalues."""
    identity = torch.eye(grams.shape[1], dtype=torch.float64, device=grams.device).expand_as(grams)
    root, inverse = grams + DAMPING * identity, identity
    for _ in range(ITERATIONS):
        correction = torch.baddbmm(identity, inverse, root, beta=1.5, alpha=-0.5)
        root, inverse = root @ correction, correction @ inverse
    return inverse.float()


class Whitened(torch.optim.Optimizer):
    """Momentum, whitened along each matrix's shorter side (one-sided Shampoo) and scaled to a fixed size.

    Muon does much the same, but its iteration at every step costs a CPU half as much as the gradient. Here the caller
    calls `refresh` every few steps. Neither that nor `step` waits for the device.
    """

    def __init__(self, matrices: Iterable[Tensor], lr: Tensor, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            kept, stride = 1 - group["lr"] * group["weight_decay"], -0.3 * group["lr"]  # AdamW's usual size
            for matrix in group["params"]:
                weight, gradient = (m.T if matrix.shape[0] > matrix.shape[1] else m for m in (matrix, matrix.grad))
                state, side = self.state[matrix], len(weight)
                if not state:
                    state.update(momentum=weight.new_zeros(weight.shape), gram=weight.new_zeros(side, side))
                    state["root"] = torch.eye(side, device=weight.device)
                update = gradient.lerp(state["momentum"].lerp_(gradient, 0.07), 0.93)
                state["gram"].addmm_(update, update.T, beta=0.9, alpha=0.1)
                update = state["root"] @ update
                weight.mul_(kept).addcmul_(update, stride / (update.norm() + 1e-20), value=update.numel() ** 0.5)

    def refresh(self) -> None:
        """Fit the whitening to the latest updates."""
        by_side = defaultdict(list)
        for state in self.state.values():
            by_side[len(state["gram"])].append(state)
        for states in by_side.values():
            grams = torch.stack([state["gram"] for state in states])
            grams /= torch.linalg.matrix_norm(grams, keepdim=True, dtype=torch.float64) + 1e-30
            roots = root_by_products(grams) if grams.is_cuda else root_by_eigenvalues(grams)
            for state, root in zip(states, roots, strict=True):
                state["root"].copy_(root)
