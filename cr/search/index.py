"""Nearest keys by faiss: exact for a small dictionary, and by inverted lists for a larger one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

import numpy as np

from cr.errors import CrError
from cr.search.dictionary import Dictionary

if TYPE_CHECKING:
    import faiss  # slow to import, so each function does it when called

EXACT_UP_TO = 4000  # units
SCANNED = 700  # units per query, about
CHUNK = 1 << 16


@contextmanager
def _threads(count: int) -> Iterator[None]:
    """The earlier number comes back, since faiss may share its OpenMP with PyTorch, whose rounding depends on it."""
    import faiss

    earlier = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(count)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(earlier)


def build_index(dictionary: Dictionary, threads: int = 1) -> faiss.Index:
    with _threads(threads):
        return _filled_index(dictionary)


def _filled_index(dictionary: Dictionary) -> faiss.Index:
    import faiss

    size, width = dictionary.keys.shape
    lists = int(2 * size**0.5)
    index = faiss.index_factory(width, "Flat" if size <= EXACT_UP_TO else f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    if size > EXACT_UP_TO:
        inverted = cast(faiss.IndexIVF, faiss.downcast_index(index))
        inverted.nprobe, inverted.by_residual = max(3, round(SCANNED * lists / size)), False
        inverted.cp.min_points_per_centroid = 1
        index.train(dictionary.keys_of(np.random.default_rng(0).permutation(size)[: 64 * lists]))
    for start in range(0, size, CHUNK):
        index.add(dictionary.keys_of(slice(start, start + CHUNK)))
    return index


def index_file(index: faiss.Index) -> bytes:
    import faiss

    return faiss.serialize_index(index).tobytes()


def open_index(name: str) -> faiss.Index:
    """Memory-mapped, so that jobs share it."""
    import faiss

    try:
        return faiss.read_index(name, faiss.IO_FLAG_MMAP_IFC)
    except RuntimeError as error:
        raise CrError(f"{name}: is corrupt; copy or train the model again") from error


def nearest_units(index: faiss.Index, queries: np.ndarray, count: int) -> np.ndarray:
    """(frames, count) units, best first. Where fewer are found, the best is repeated."""
    with _threads(1):  # jobs share the cores, and OpenMP's threads would hang a forked one
        _, units = index.search(queries, count)
    return np.where(units < 0, np.maximum(units[:, :1], 0), units)
