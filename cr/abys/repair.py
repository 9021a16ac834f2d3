"""Find the MFCCs that minimise (1 - alpha) * L_I + alpha * L_H."""

from collections.abc import Callable

import numpy as np
import scipy.optimize

from cr.abys.options import AbysOptions
from cr.abys.prior import GuidedCost, Prior, RecogniserCost
from cr.abys.spectrum import Observation, SpectralCost, analyse
from cr.asr.lattice import Lattice, generate_lattice
from cr.dsp.features import lifter
from cr.errors import CrError

Cost = Callable[[np.ndarray], tuple[float, np.ndarray]]

MEMORY = 5  # pairs of steps and gradients that L-BFGS keeps
SPREAD, SPREAD_DECAY = 6.0, 0.8  # cepstrum k varies by about SPREAD * (k + 1) ** -SPREAD_DECAY


def minimise(costs: list[tuple[float, Cost]], cepstra: np.ndarray, iterations: int) -> np.ndarray:
    """L-BFGS on a weighted sum of costs, with each cepstrum in units of its usual spread."""
    units = SPREAD * np.arange(1, cepstra.shape[1] + 1) ** -SPREAD_DECAY

    def total(point: np.ndarray) -> tuple[float, np.ndarray]:
        parts = [(weight, *cost(point.reshape(cepstra.shape) * units)) for weight, cost in costs]
        gradient = sum(weight * slope for weight, _, slope in parts) * units
        return sum(weight * value for weight, value, _ in parts), gradient.ravel()

    settings = {"maxiter": iterations, "maxcor": MEMORY}
    found = scipy.optimize.minimize(total, (cepstra / units).ravel(), jac=True, method="L-BFGS-B", options=settings)
    return found.x.reshape(cepstra.shape) * units


class Repairer:
    def __init__(self, prior: Prior, options: AbysOptions) -> None:
        self.prior, self.options = prior.widened(options.widening), options
        self._lifter = lifter(prior.features)

    def initial(self, observation: Observation, start: np.ndarray | None = None) -> np.ndarray:
        """(frames, cepstra) the MFCCs of direct masking, or the MFCCs `start` with their loud frames at that level."""
        direct = analyse(observation.masked(self.options), self.prior.features) * self._lifter
        if start is None:
            return direct
        if start.shape != direct.shape or not np.isfinite(start).all():
            raise CrError(f"the starting features must be {len(direct)} by {direct.shape[1]} finite MFCCs")
        loud = start[:, 0] >= np.quantile(start[:, 0], 0.8)
        return start + np.eye(1, start.shape[1]) * np.median(direct[loud, 0] - start[loud, 0])

    def repair(
        self,
        observation: Observation,
        others: np.ndarray | float = 0.0,
        lattice: Lattice | None = None,
        start: np.ndarray | None = None,
    ) -> np.ndarray:
        """(frames, cepstra) MFCCs. The search begins at the `initial` ones.

        `others` are the normalisation statistics of the speaker's other utterances. A given `lattice` is never
        refreshed.
        """
        features, options = self.prior.features, self.options
        cepstra = self.initial(observation, start) / self._lifter
        if lattice and lattice.length != len(cepstra):
            raise CrError(f"the lattice has {lattice.length} frames and the audio {len(cepstra)}")
        if not options.iterations:
            return cepstra * self._lifter
        spectral = SpectralCost(observation, features, options)
        for _ in range(options.refreshes + 1):
            recogniser = self._recogniser(cepstra, others, lattice)
            costs: list[tuple[float, Cost]] = [(1 - options.alpha, spectral), (options.alpha, recogniser)]
            cepstra = minimise(costs, cepstra, options.iterations)
        return cepstra * self._lifter

    def _recogniser(self, cepstra: np.ndarray, others: np.ndarray | float, lattice: Lattice | None) -> Cost:
        """L_H, over the given lattice or else over one that is made from these cepstra."""
        prior, scale = self.prior, self.options.acoustic_scale
        if lattice is None or prior.guide:
            scores = scale * prior.path_scores(cepstra * self._lifter, self.options.guide_share, others)
        if lattice is None:
            if prior.graph is None:
                raise CrError("there is no lattice, and the model has no graph to make one")
            lattice = generate_lattice(prior.graph, scores, self.options.lattice_beam)
        if prior.guide:
            return GuidedCost(prior, lattice, scores, others)
        return RecogniserCost(prior, lattice, scale, others)
