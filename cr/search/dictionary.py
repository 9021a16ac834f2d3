"""The dictionary: one unit for each frame of the clean recordings, in their order."""

import mmap
from dataclasses import dataclass

import numpy as np

KEY_SCALE = 200.0  # keys have unit length, and are stored as 8-bit integers


def quantise(keys: np.ndarray) -> np.ndarray:
    return np.clip(np.round(keys * KEY_SCALE), -127, 127).astype(np.int8)


@dataclass(frozen=True)
class Dictionary:
    """The arrays may be memory-mapped. Unit u + 1 follows unit u in the audio if they share a recording."""

    audio: np.ndarray  # (samples,) int16, the recordings, with silence between them
    centres: np.ndarray  # (units,) places in the audio
    keys: np.ndarray  # (units, key size) int8
    level: np.ndarray  # (units,) the running level of the stored audio
    pitch: np.ndarray  # (units,) Hz, 0 if unvoiced
    label: np.ndarray  # (units,) the recogniser's pdf, -1 if unknown
    recording: np.ndarray  # (units,)

    def __len__(self) -> int:
        return len(self.centres)

    def release_audio(self) -> None:
        """Let go of the mapped audio that has been read, or a long recording would come to hold all of it.

        The system still caches the file, so reading it again costs little.
        """
        owner = self.audio.base
        while isinstance(owner, np.ndarray):
            owner = owner.base
        if isinstance(owner, mmap.mmap):
            owner.madvise(mmap.MADV_DONTNEED)

    def keys_of(self, units: np.ndarray | slice) -> np.ndarray:
        """(..., key size) float32."""
        keys = self.keys[units] if isinstance(units, slice) else self.keys.take(units, 0, mode="clip")
        return np.multiply(keys, np.float32(1 / KEY_SCALE), dtype=np.float32)
