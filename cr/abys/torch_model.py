"""A PyTorch acoustic model as the prior."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from cr.asr.frontend import Pullback
from cr.asr.gmm import CellScorer


@dataclass(frozen=True)
class TorchModel:
    """`network`, in evaluation mode, maps (frames, dimensions) features to (frames, pdfs) log-likelihoods.

    For a hybrid model those are log posteriors less log priors.
    """

    network: Callable[[torch.Tensor], torch.Tensor]
    dtype: torch.dtype = torch.float32

    def loglikes(self, features: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self.network(torch.tensor(features, dtype=self.dtype)).numpy()

    def scorer(self, frames: np.ndarray, pdfs: np.ndarray) -> CellScorer:
        def score(features: np.ndarray) -> tuple[np.ndarray, Pullback]:
            inputs = torch.tensor(features, dtype=self.dtype, requires_grad=True)
            with torch.enable_grad():
                loglikes = self.network(inputs)[frames, pdfs]

            def pullback(gradient: np.ndarray) -> np.ndarray:
                return torch.autograd.grad(loglikes, inputs, torch.tensor(gradient, dtype=loglikes.dtype))[0].numpy()

            return loglikes.detach().numpy(), pullback

        return score

    def widened(self, share: float) -> TorchModel:
        """A network has no variances to widen."""
        return self
