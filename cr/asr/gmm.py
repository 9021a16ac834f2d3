"""Mixtures of diagonal Gaussians, one for each pdf."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cr.asr.frontend import Pullback

FRAMES_PER_GAUSSIAN = 40
PRIOR_FRAMES = 5.0  # the weight of a pdf's earlier variance in its next estimate
VARIANCE_FLOOR = 0.05  # of the variance of all frames
MAX_CELLS = 1 << 22  # frames times Gaussians scored at once
BLOCK_FRAMES = 24

CellScorer = Callable[[np.ndarray], tuple[np.ndarray, Pullback]]  # (frames, dimensions) -> (cells,) log-likelihoods


def soft_maximum(scores: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Log-sum-exp along an axis, and its gradient. SciPy's takes ten times as long on arrays this small."""
    top = scores.max(axis, keepdims=True)
    shares = np.exp(np.maximum(scores - top, -50))  # denormal numbers are slow
    total = shares.sum(axis, keepdims=True)
    return (top + np.log(total)).squeeze(axis), shares / total


def _moments(features: np.ndarray) -> np.ndarray:
    return np.column_stack([features, features**2, np.ones(len(features), features.dtype)])


def _natural(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """(..., 2 * dimensions + 1) the coefficients that turn a frame's moments into a Gaussian's weighted log density."""
    constant = np.log(weights, np.full_like(weights, -1e30), where=weights > 0)
    constant -= 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(-1)
    return np.concatenate([means / variances, -0.5 / variances, constant[..., None]], -1)


def _mixtures(moments: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """(frames, pdfs) log-likelihoods, from each frame's moments and (Gaussians, pdfs, moments) coefficients."""
    size, count, width = coefficients.shape
    parts = np.array_split(moments, 1 + len(moments) * size * count // MAX_CELLS)
    scores = ((part @ coefficients.reshape(-1, width).T).reshape(len(part), size, count) for part in parts)
    return np.concatenate([soft_maximum(part, 1)[0] for part in scores])


@dataclass(frozen=True)
class Gmm:
    weights: np.ndarray  # (pdfs, Gaussians), zero for unused ones
    means: np.ndarray  # (pdfs, Gaussians, dimensions)
    variances: np.ndarray  # (pdfs, Gaussians, dimensions)

    @classmethod
    def flat(cls, features: np.ndarray, num_pdfs: int, size: int) -> Gmm:
        """Every pdf as the one Gaussian of all (frames, dimensions) features, with room for `size`."""
        weights = np.tile(np.eye(1, size, dtype=np.float32), (num_pdfs, 1))
        mean, variance = features.mean(0), features.var(0) + 1e-6
        return cls(weights, np.tile(mean, (num_pdfs, size, 1)), np.tile(variance, (num_pdfs, size, 1)))

    @property
    def num_pdfs(self) -> int:
        return len(self.weights)

    @cached_property
    def coefficients(self) -> np.ndarray:
        """(Gaussians, pdfs, 2 * dimensions + 1)."""
        used = np.flatnonzero(self.weights.any(0))
        return np.ascontiguousarray(_natural(self.weights, self.means, self.variances).transpose(1, 0, 2)[used])

    def select(self, pdfs: list[int]) -> Gmm:
        return Gmm(self.weights[pdfs], self.means[pdfs], self.variances[pdfs])

    def widened(self, share: float) -> Gmm:
        """With a share of the variance of the whole model, its pdfs weighted equally, added to each Gaussian's."""
        mean, square = (
            np.tensordot(self.weights, m) / self.num_pdfs for m in (self.means, self.means**2 + self.variances)
        )
        return Gmm(self.weights, self.means, self.variances + share * (square - mean**2))

    @cached_property
    def _by_size(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Groups of pdfs with their coefficients, less unused Gaussians. Kaldi's mixtures differ much in size."""
        used = self.weights[:, self.weights.any(0)] > 0
        sizes = used.shape[1] - used[:, ::-1].argmax(1)
        groups = {size: np.flatnonzero(sizes == size) for size in np.unique(sizes)}
        return [(pdfs, np.ascontiguousarray(self.coefficients[:size, pdfs])) for size, pdfs in groups.items()]

    def loglikes(self, features: np.ndarray, pdfs: np.ndarray | None = None) -> np.ndarray:
        """(frames, pdfs) for (frames, dimensions) features: of all pdfs, or of the given ones."""
        moments = _moments(features.astype(self.coefficients.dtype))
        if pdfs is not None:
            return _mixtures(moments, self.coefficients[:, pdfs])
        scores = np.empty((len(features), self.num_pdfs), moments.dtype)
        for group, coefficients in self._by_size:
            scores[:, group] = _mixtures(moments, coefficients)
        return scores

    def scorer(self, frames: np.ndarray, pdfs: np.ndarray) -> CellScorer:
        """Score only these (cells,), which are sorted by frame: each block of frames against the pdfs that it needs."""
        size, _, width = self.coefficients.shape
        blocks = []
        for cells in np.split(np.arange(len(frames)), np.flatnonzero(np.diff(frames // BLOCK_FRAMES)) + 1):
            needed, columns = np.unique(pdfs[cells], return_inverse=True)
            span = slice(frames[cells[0]], frames[cells[-1]] + 1)
            places = columns * (span.stop - span.start) + frames[cells] - span.start
            blocks.append(
                (span, slice(cells[0], cells[-1] + 1), places, self.coefficients[:, needed].reshape(-1, width))
            )

        def score(features: np.ndarray) -> tuple[np.ndarray, Pullback]:
            moments = _moments(features.astype(self.coefficients.dtype))
            parts = [(rows @ moments[span].T).reshape(size, -1).take(places, 1) for span, _, places, rows in blocks]
            loglikes, shares = soft_maximum(np.hstack(parts), 0)

            def pullback(gradient: np.ndarray) -> np.ndarray:
                weighted = (shares * np.where(np.abs(gradient) > 1e-10, gradient, 0)).astype(moments.dtype)
                totals = np.zeros_like(moments)
                for span, cells, places, rows in blocks:
                    dense = np.zeros((len(rows), span.stop - span.start), moments.dtype)
                    dense.reshape(size, -1)[:, places] = weighted[:, cells]
                    totals[span] = dense.T @ rows
                linear, quadratic = np.hsplit(totals[:, :-1], 2)
                return linear + 2 * features * quadratic

            return loglikes, pullback

        return score

    def reestimate(self, features: np.ndarray, pdfs: np.ndarray, size: int, rng: np.random.Generator) -> Gmm:
        """Fit each pdf to the frames that are aligned to it, first splitting Gaussians up to `size` as data allow."""
        new = self.select(list(range(self.num_pdfs)))
        floor, dimensions = VARIANCE_FLOOR * features.var(0) + 1e-6, features.shape[1]
        for pdf, frames in enumerate(np.split(np.argsort(pdfs, kind="stable"), np.bincount(pdfs).cumsum()[:-1])):
            if len(frames) < 3:
                continue
            moments = _moments(features[frames])
            weights, means, variances = new.weights[pdf], new.means[pdf], new.variances[pdf]
            while np.count_nonzero(weights) < min(size, len(frames) // FRAMES_PER_GAUSSIAN):
                heavy, free = weights.argmax(), weights.argmin()
                shift = 0.2 * np.sqrt(variances[heavy]) * rng.standard_normal(dimensions)
                weights[[heavy, free]], variances[free] = weights[heavy] / 2, variances[heavy]
                means[[heavy, free]] = means[heavy] + [shift, -shift]
            for _ in range(1 if size == 1 else 3):
                totals = soft_maximum(_natural(weights, means, variances) @ moments.T, 0)[1] @ moments
                counts = totals[:, -1:]
                means[:] = totals[:, :dimensions] / counts
                scatter = totals[:, dimensions:-1] - counts * means**2
                variances[:] = np.maximum((scatter + PRIOR_FRAMES * variances) / (counts + PRIOR_FRAMES), floor)
                weights[:] = np.where(counts >= min(FRAMES_PER_GAUSSIAN / 4, counts.max()), counts, 0)[:, 0]
                weights /= weights.sum()
        return new
