"""y(x): from MFCCs to what an acoustic model sees."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

Pullback = Callable[[np.ndarray], np.ndarray]  # from the gradient at a function's output to that at its input
DELTA_CONTEXT = 4


def delta_matrix(dimensions: int, order: int = 2, window: int = 2) -> np.ndarray:
    """Kaldi's add-deltas, as a transform of frames spliced with `order * window` neighbours on each side."""
    steps = np.arange(-window, window + 1)
    filters = [np.ones(1)]
    for _ in range(order):
        filters = [np.pad(taps, window) for taps in filters] + [np.convolve(filters[-1], steps / (steps @ steps))]
    return np.kron(filters, np.eye(dimensions))


def statistics(values: np.ndarray) -> np.ndarray:
    """(3, dimensions) the count, sum and sum of squares of (frames, dimensions) values."""
    return np.array([np.full(values.shape[1], len(values)), values.sum(0), (values**2).sum(0)])


@dataclass(frozen=True)
class Frontend:
    """Splice frames and transform them; normalise before that, as Kaldi does, or after it."""

    matrix: np.ndarray  # (outputs, spliced dimensions), with one more column if it has an offset
    left: int = DELTA_CONTEXT
    right: int = DELTA_CONTEXT
    norm_means: bool = True
    norm_vars: bool = True
    norm_first: bool = False
    per_speaker: bool = False

    def statistics(self, mfcc: np.ndarray) -> np.ndarray:
        """What one utterance adds to its speaker's normalisation."""
        return statistics(mfcc.astype(float) if self.norm_first else self._transform(mfcc)[0])

    def others(self, mfccs: Sequence[np.ndarray], speakers: Sequence[str]) -> list[np.ndarray]:
        """For each utterance, the statistics of the other utterances that it is normalised with."""
        own = [self.statistics(mfcc) * self.per_speaker for mfcc in mfccs]
        totals: dict[str, np.ndarray] = {}
        for speaker, part in zip(speakers, own, strict=True):
            totals[speaker] = totals.get(speaker, 0) + part
        return [totals[speaker] - part for speaker, part in zip(speakers, own, strict=True)]

    def apply(self, mfcc: np.ndarray, others: np.ndarray | float = 0.0) -> tuple[np.ndarray, Pullback]:
        """(frames, outputs) from (frames, cepstra), and the way back for gradients."""
        if self.norm_first:
            middle, first = self._normalise(mfcc.astype(float), others)
            features, second = self._transform(middle)
        else:
            middle, first = self._transform(mfcc)
            features, second = self._normalise(middle, others)
        return features, lambda gradient: first(second(gradient))

    def apply_all(self, mfccs: Sequence[np.ndarray], speakers: Sequence[str]) -> Iterator[np.ndarray]:
        """The (frames, outputs) of each utterance of a set."""
        return (self.apply(*pair)[0] for pair in zip(mfccs, self.others(mfccs, speakers), strict=True))

    def _transform(self, values: np.ndarray) -> tuple[np.ndarray, Pullback]:
        count, dimensions = values.shape
        rows = (np.arange(count)[:, None] + np.arange(-self.left, self.right + 1)).clip(0, count - 1)
        width = rows.shape[1] * dimensions
        matrix, offset = self.matrix[:, :width], self.matrix[:, width:].sum(1)

        def pullback(gradient: np.ndarray) -> np.ndarray:
            cells = rows[:, :, None] * dimensions + np.arange(dimensions)
            return np.bincount(cells.ravel(), (gradient @ matrix).ravel()).reshape(values.shape)

        return values[rows].reshape(count, width) @ matrix.T + offset, pullback

    def _normalise(self, values: np.ndarray, others: np.ndarray | float) -> tuple[np.ndarray, Pullback]:
        if not self.norm_means:
            return values, lambda gradient: gradient
        count, total, squares = statistics(values) + others
        count = np.maximum(count, 1)
        mean = total / count
        scale = (np.maximum(squares / count - mean**2, 0) + 1e-8) ** -0.5 if self.norm_vars else 1.0
        normalised = (values - mean) * scale

        def pullback(gradient: np.ndarray) -> np.ndarray:
            spread = normalised * (gradient * normalised).sum(0) if self.norm_vars else 0.0
            return scale * (gradient - (gradient.sum(0) + spread) / count)

        return normalised, pullback
