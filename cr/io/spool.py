"""Arrays too large for memory."""

import tempfile
from pathlib import Path

import numpy as np


class Spool:
    """An array that grows by rows in a nameless file, which vanishes with the process."""

    def __init__(self, folder: Path, dtype: type) -> None:
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self.dtype, self.rows = dtype, 0
        self.shape: tuple[int, ...] = ()

    def append(self, rows: np.ndarray) -> int:
        """Returns where they begin."""
        self.file.write(np.ascontiguousarray(rows, self.dtype).data)
        self.rows, self.shape = self.rows + len(rows), rows.shape[1:]
        return self.rows - len(rows)

    def array(self) -> np.ndarray:
        """All rows, memory-mapped."""
        with self.file:
            self.file.flush()
            if not self.rows:
                return np.zeros((0, *self.shape), self.dtype)
            return np.asarray(np.memmap(self.file, self.dtype, "r", shape=(self.rows, *self.shape)))
