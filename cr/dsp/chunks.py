"""Chunks: runs of consecutive frames, which the papers compare and concatenate."""

import numpy as np

from cr.dsp.framing import Framing


def chunks(frames: np.ndarray, size: int) -> np.ndarray:
    """(frames - size + 1, size * bands) a read-only view of (frames, bands). Row r is the chunk from frame r on."""
    return np.lib.stride_tricks.sliding_window_view(frames.ravel(), size * frames.shape[1])[:: frames.shape[1]]


def chunk_starts(frames: int, size: int, hop: int) -> np.ndarray:
    """The first frames of chunks that cover at least `size` frames. The last may come early, to end with them."""
    return np.minimum(np.arange(0, frames - size + hop, hop), frames - size)


def chunk_span(size: int, framing: Framing) -> int:
    """Samples."""
    return (size - 1) * framing.hop + framing.window


def add_chunks(audio: np.ndarray, starts: np.ndarray, framing: Framing, length: int) -> np.ndarray:
    """Overlap-add (chunks, span) audio under a Hann window, each at its first frame, into `length` samples."""
    span = audio.shape[1]
    taper = np.hanning(span + 2)[1:-1].astype(np.float32)
    total, weight = np.zeros((2, starts[-1] * framing.hop + span + length), np.float32)
    for start, chunk in zip(starts * framing.hop, audio, strict=True):
        total[start : start + span] += taper * chunk
        weight[start : start + span] += taper
    return (total / np.maximum(weight, 1e-12))[-framing.offset :][:length]
