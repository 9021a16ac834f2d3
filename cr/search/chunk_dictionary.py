"""The paper's dictionary: a chunk for each frame at which one fits into a clean recording."""

from dataclasses import dataclass

import numpy as np
import scipy


@dataclass(frozen=True)
class ChunkDictionary:
    """The arrays may be memory-mapped."""

    audio: np.ndarray  # (samples,) int16, the recordings, padded
    mel: np.ndarray  # (frames, bands) their relative log-mel
    first_sample: np.ndarray  # (units,)
    first_frame: np.ndarray  # (units,)
    level: np.ndarray  # (units,) the running level of the stored audio
    keys: np.ndarray  # (units, key size) int8, the twin's for each chunk's middle frame; no columns without a twin
    transition_bonus: np.ndarray  # these three are the sparse rows that keep_transitions gives
    transition_target: np.ndarray
    transition_row: np.ndarray

    def __len__(self) -> int:
        return len(self.first_frame)

    @property
    def transitions(self) -> scipy.sparse.csr_array:
        entries = self.transition_bonus, self.transition_target, self.transition_row
        return scipy.sparse.csr_array(entries, (len(self), len(self)))
