"""Job logs in run.pl's form, and what the user is shown of them."""

import os
import re
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path

TAIL_BYTES = 8192
FIRST_PROGRESS = 2  # seconds
TERMINAL_PERIOD, FILE_PERIOD = 0.5, 30  # seconds between lines of progress


def begin_log(log: Path, command: str) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_bytes(os.fsencode(f"# {command}\n# Started at {time.ctime()} on {os.uname().nodename}\n#\n"))


def end_log(log: Path, code: int, seconds: float, threads: int) -> None:
    with log.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        newline = "" if file.read() == b"\n" else "\n"
        file.write(
            f"{newline}# Accounting: time={seconds:.0f} threads={threads}\n"
            f"# Ended (code {code}) at {time.ctime()}, elapsed time {seconds:.0f} seconds\n".encode()
        )


def tail(log: Path) -> list[str]:
    """The last lines that are not blank. Of a progress bar that redraws its line, only the latest state is kept."""
    try:
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
            text = file.read().decode(errors="replace")
    except FileNotFoundError:
        return []
    return [line.rstrip().rpartition("\r")[2] for line in text.split("\n") if line.strip()]


def output_tail(log: Path) -> list[str]:
    """The last lines that the command itself wrote."""
    return [line for line in tail(log) if line != "#" and not line.startswith("# ")]


def exit_code(log: Path) -> int | None:
    match = re.match(r"# Ended \(code (\d+)\)", "".join(tail(log)[-1:]))
    return int(match[1]) if match else None


class Progress:
    """Jobs done and a running job's latest words, on one line of a terminal or now and then in a file."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.terminal = sys.stderr.isatty()
        self.start = time.monotonic()
        self.due = self.start + (FIRST_PROGRESS if self.terminal else FILE_PERIOD)

    def show(self, done: int, running: Sequence[Path]) -> None:
        now = time.monotonic()
        if now < self.due:
            return
        self.due = now + (TERMINAL_PERIOD if self.terminal else FILE_PERIOD)
        minutes, seconds = divmod(int(now - self.start), 60)
        latest = ": ".join([running[0].name, *output_tail(running[0])[-1:]]) if running else "waiting"
        line = "".join(filter(str.isprintable, f"[{minutes}:{seconds:02}] {done}/{self.total} jobs done; {latest}"))
        if self.terminal:
            print(f"\r{line[: shutil.get_terminal_size().columns - 1]}\033[K", end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr)

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self.terminal:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
