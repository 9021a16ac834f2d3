"""Where frames lie in a signal, by Kaldi's rules."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Framing:
    """`window` and `hop` are in samples. With `snip_edges`, only whole frames count; without, the ends are mirrored."""

    rate: int = 16000
    window: int = 512
    hop: int = 256
    snip_edges: bool = False

    @property
    def fft_size(self) -> int:
        return 1 << (self.window - 1).bit_length()

    @property
    def offset(self) -> int:
        """The first sample of frame 0, which is negative where the ends are mirrored."""
        return 0 if self.snip_edges else self.hop // 2 - self.window // 2

    def count(self, length: int) -> int:
        """The number of frames in `length` samples."""
        if self.snip_edges:
            return max(0, 1 + (length - self.window) // self.hop)
        return (length + self.hop // 2) // self.hop

    def centres(self, count: int) -> np.ndarray:
        """(count,) the middle sample of each frame."""
        return self.offset + self.window // 2 + self.hop * np.arange(count)

    def frames(self, samples: np.ndarray) -> np.ndarray:
        """(frames, window), a read-only view."""
        count = self.count(len(samples))
        if count == 0:
            return np.zeros((0, self.window), samples.dtype)
        if not self.snip_edges:
            samples = np.pad(samples, (-min(self.offset, 0), self.window), "symmetric")[max(self.offset, 0) :]
        return np.lib.stride_tricks.sliding_window_view(samples, self.window)[:: self.hop][:count]


def convert_framing(values: np.ndarray, source: Framing, target: Framing, count: int) -> np.ndarray:
    """Interpolate (frames, ...) values, such as a mask, in time onto `count` frames of another framing."""
    position = np.interp(
        target.centres(count) / target.rate, source.centres(len(values)) / source.rate, np.arange(len(values))
    )
    before = position.astype(int)
    share = (position - before).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] * (1 - share) + values[np.minimum(before + 1, len(values) - 1)] * share
