"""L_H: how unlike speech some cepstra are to a recogniser."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from cr.asr.frontend import Frontend
from cr.asr.gmm import CellScorer
from cr.asr.graph import WHOLE_SENTENCE, Graph
from cr.asr.lattice import Lattice
from cr.dsp.features import MfccOptions, lifter

NEGLIGIBLE = 0.01  # a posterior probability


class AcousticModel(Protocol):
    """What a prior needs of `Gmm`, `TorchModel` or any other model."""

    def loglikes(self, features: np.ndarray) -> np.ndarray:
        """(frames, pdfs) for (frames, dimensions) features."""

    def scorer(self, frames: np.ndarray, pdfs: np.ndarray) -> CellScorer:
        """A differentiable function from features to the log-likelihoods of these (cells,)."""

    def widened(self, share: float) -> AcousticModel:
        """The model of features that carry errors with this share of their variance."""


@dataclass(frozen=True)
class Prior:
    """A recogniser. One without a graph can only score the lattices that it is given.

    A `guide` is a better model of the same pdfs. It helps to choose paths, and `model` says how they sound.
    """

    features: MfccOptions
    frontend: Frontend
    model: AcousticModel
    graph: Graph | None = None
    guide: AcousticModel | None = None

    def widened(self, share: float) -> Prior:
        return replace(self, model=self.model.widened(share))

    def loglikes(self, mfcc: np.ndarray, others: np.ndarray | float = 0.0) -> np.ndarray:
        return self.model.loglikes(self.frontend.apply(mfcc, others)[0])

    def path_scores(self, mfcc: np.ndarray, guide_share: float, others: np.ndarray | float = 0.0) -> np.ndarray:
        """(frames, pdfs) the log-likelihoods by which paths are chosen: the model's, mixed with any guide's."""
        features = self.frontend.apply(mfcc, others)[0]
        own = self.model.loglikes(features)
        return own + guide_share * (self.guide.loglikes(features) - own) if self.guide else own

    def transcribe(self, mfccs: Sequence[np.ndarray], speakers: Sequence[str], acoustic_scale: float) -> list[str]:
        assert self.graph is not None
        scores = map(self.model.loglikes, self.frontend.apply_all(mfccs, speakers))
        paths = (self.graph.decode(acoustic_scale * loglikes, WHOLE_SENTENCE) for loglikes in scores)
        return [" ".join(word for word, _, _ in path.words) for path in paths]


class RecogniserCost:
    """The negative log-likelihood of y(x), summed over a lattice, in units of the acoustic log-likelihood."""

    def __init__(self, prior: Prior, lattice: Lattice, acoustic_scale: float, others: np.ndarray | float = 0.0) -> None:
        self._frontend, self._lifter, self._others = prior.frontend, lifter(prior.features), others
        self._lattice, self._scale = lattice, acoustic_scale
        self._score = prior.model.scorer(lattice.frames, lattice.pdfs)

    def __call__(self, cepstra: np.ndarray) -> tuple[float, np.ndarray]:
        """The cost of (frames, cepstra) with no lifter, and its gradient."""
        features, through_frontend = self._frontend.apply(cepstra * self._lifter, self._others)
        loglikes, through_model = self._score(features)
        total, posteriors = self._lattice.forward_backward(self._scale * loglikes.astype(float))
        return -total / self._scale, -through_frontend(through_model(posteriors)) * self._lifter


class GuidedCost:
    """The negative log-likelihood of y(x), averaged over a lattice whose paths have fixed probabilities.

    Those come from the (frames, pdfs) scaled `scores`, which are mostly the guide's. The gradient is the
    Gaussians' alone, since it is they that will decode the result.
    """

    def __init__(self, prior: Prior, lattice: Lattice, scores: np.ndarray, others: np.ndarray | float = 0.0) -> None:
        self._frontend, self._lifter, self._others = prior.frontend, lifter(prior.features), others
        posteriors = lattice.forward_backward(scores[lattice.frames, lattice.pdfs].astype(float))[1]
        likely = posteriors >= min(NEGLIGIBLE, posteriors.max())
        self._posteriors = posteriors[likely]
        self._score = prior.model.scorer(lattice.frames[likely], lattice.pdfs[likely])

    def __call__(self, cepstra: np.ndarray) -> tuple[float, np.ndarray]:
        """The cost of (frames, cepstra) with no lifter, and its gradient."""
        features, through_frontend = self._frontend.apply(cepstra * self._lifter, self._others)
        loglikes, through_model = self._score(features)
        return -float(loglikes @ self._posteriors), -through_frontend(through_model(self._posteriors)) * self._lifter
