"""Drawing batches while the network learns from earlier ones."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, Dataset

Draw = Callable[[np.random.Generator, int], Sequence[np.ndarray]]  # from a generator and the number of the step
LANES = 16  # steps that are so far apart are drawn by the same process, and can share what it keeps
RECENT = 200  # batches among which a repeated one is chosen


def repeated(batches: Iterable[Any], times: int, rng: np.random.Generator) -> Iterator[Any]:
    """Each batch, and then `times` - 1 of the recent ones again. Far apart, a repeat teaches nearly as much."""
    recent = deque[Any](maxlen=RECENT if times > 1 else 1)
    for batch in batches:
        recent.append(batch)
        yield batch
        yield from (recent[place] for place in rng.integers(len(recent), size=times - 1))


class Batches(Dataset):
    """Batch n depends only on the seed and n."""

    def __init__(self, draw: Draw, seed: int) -> None:
        self.draw, self.seed = draw, seed

    def __getitem__(self, index: int) -> list[np.ndarray]:
        return list(self.draw(np.random.default_rng([self.seed, index]), index))

    def by_thread(self, steps: range) -> Iterator[Sequence[Any]]:
        """One batch ahead, which keeps up with a CPU."""
        with ThreadPoolExecutor(1) as drawer:
            coming = (drawer.submit(self.__getitem__, step) for step in steps)
            present = next(coming, None)
            while present:
                batch, present = present.result(), next(coming, None)
                yield batch

    def by_processes(self, steps: range, cores: int) -> Iterator[Sequence[Any]]:
        """As tensors that a GPU can copy while it works. The processes are forked, and so share the corpus."""
        with threadpool_limits(1, "blas"):
            yield from DataLoader(
                self,
                batch_size=None,
                sampler=steps,
                num_workers=min(LANES, 1 << cores.bit_length() - 1),
                pin_memory=torch.cuda.is_initialized(),
                multiprocessing_context="fork",
            )
