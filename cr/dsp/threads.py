"""Keeping NumPy to one thread while it works on audio."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy  # noqa: F401 (only a library that is loaded can be found)
from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # finding them takes milliseconds


@contextmanager
def one_thread() -> Iterator[None]:
    """Also a decorator. More threads round differently, which clustering and 8-bit layers magnify."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield
