"""What the runners share as programs: arguments, signals, messages and exit status."""

import signal
import subprocess
import sys
from collections.abc import Callable

from cr.errors import CrError
from cr.jobs.array import USAGE, JobArray, parse_arguments
from cr.jobs.logs import output_tail

SHOWN_LINES = 20
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(BaseException):
    """Its argument is the number of the signal."""


def _stop(number: int, _: object) -> None:
    for other in STOP_SIGNALS:
        signal.signal(other, signal.SIG_IGN)  # a second Ctrl-C must not cut the clean-up short
    raise Stopped(number)


def start_watchdog(script: str) -> subprocess.Popen[bytes]:
    """A process, leading a new process group, that runs `script` if this one dies, even by kill -9."""
    return subprocess.Popen(
        ["bash", "-c", f"trap '' TERM HUP; read -r _; {script}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    )


def dismiss(watchdog: subprocess.Popen[bytes]) -> None:
    watchdog.kill()
    watchdog.communicate()


def run_program(name: str, run: Callable[[JobArray], dict[int, str]]) -> None:
    """`run` returns the cause of each job that failed."""
    if sys.argv[1:] in (["--help"], ["-h"]):
        print(f"usage: {name} {USAGE}")
        return
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    try:
        array = parse_arguments(sys.argv[1:])
        failures = run(array)
    except (CrError, OSError) as error:
        sys.exit(f"{name}: {error}")
    except Stopped as stopped:
        signal.signal(stopped.args[0], signal.SIG_DFL)
        signal.raise_signal(stopped.args[0])  # a calling shell stops too only if we die of the signal
        raise
    if failures:
        first = min(failures)
        log = array.logs[first]
        for line in output_tail(log)[-SHOWN_LINES:]:
            print(line, file=sys.stderr)
        sys.exit(f"{name}: {len(failures)} of {len(array.logs)} jobs failed; job {first}: {failures[first]}; see {log}")
