"""Progress of long loops: a bar on a terminal, a line now and then in a log."""

import sys
from collections.abc import Iterable, Sized


def progress[Item](items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    from tqdm import tqdm  # here, since a single file is restored without it

    tqdm.monitor_interval = 0  # its thread could hold a lock just as workers are forked; miniters=1 needs none
    if sys.stderr.isatty():
        return tqdm(items, label, total, delay=1, miniters=1, leave=False)
    counted = total is not None or isinstance(items, Sized)
    layout = "{desc}: {n_fmt}/{total_fmt}, {remaining} left\n" if counted else "{desc}: {n_fmt}\n"
    return tqdm(items, label, total, delay=10, mininterval=10, miniters=1, bar_format=layout)
