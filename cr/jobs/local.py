"""Run an array of jobs on this machine's cores."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from cr.jobs.array import JobArray
from cr.jobs.logs import Progress, begin_log, end_log
from cr.jobs.program import dismiss, run_program, start_watchdog
from cr.jobs.quoting import job_command

THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
GRACE = 2  # seconds between TERM and KILL
POLL = 0.02  # seconds


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_cores(array: JobArray, cores: int) -> tuple[int, int]:
    """How many jobs run at once, and the threads of each. Jobs that ask for a GPU run one at a time."""
    asked = min(array.count("num-threads"), cores)
    most = 1 if array.count("gpu") else array.count("max-jobs-run") or cores
    slots = min(len(array.logs), most, cores // (asked or 1))
    return slots, asked or cores // slots


class Job:
    """A shell command in a process group of its own, with a watchdog that ends the group if the runner dies."""

    def __init__(self, command: str, log: Path, threads: int) -> None:
        self.log, self.threads, self.start = log, threads, time.monotonic()
        begin_log(log, command)
        self.watchdog = start_watchdog(f"kill -TERM 0; sleep {GRACE}; kill -KILL 0")
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                ["bash", "-c", command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads)),
                process_group=self.watchdog.pid,
            )

    def send(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.watchdog.pid, number)

    def finish(self) -> int:
        """Close the log and return the exit code, which for a signal is 128 plus its number."""
        code = self.process.wait()
        code = code if code >= 0 else 128 - code
        dismiss(self.watchdog)
        end_log(self.log, code, time.monotonic() - self.start, self.threads)
        return code


def stop_jobs(jobs: list[Job]) -> None:
    for job in jobs:
        job.send(signal.SIGTERM)
    deadline = time.monotonic() + GRACE
    while time.monotonic() < deadline and any(job.process.poll() is None for job in jobs):
        time.sleep(POLL)
    for job in jobs:
        job.send(signal.SIGKILL)
    for job in jobs:
        job.finish()


def run_local(array: JobArray) -> dict[int, str]:
    """Run every job, even after one has failed, and return the causes of the failures."""
    slots, threads = share_cores(array, usable_cores())
    waiting = sorted(array.logs, reverse=True)
    running: dict[int, Job] = {}
    failures = {}
    try:
        with Progress(len(waiting)) as progress:
            while waiting or running:
                while waiting and len(running) < slots:
                    number = waiting.pop()
                    command = job_command(array.command, array.variable, number)
                    running[number] = Job(command, array.logs[number], threads)
                progress.show(len(array.logs) - len(waiting) - len(running), [job.log for job in running.values()])
                time.sleep(POLL)
                for number in [number for number, job in running.items() if job.process.poll() is not None]:
                    if code := running.pop(number).finish():
                        failures[number] = f"exit code {code}"
    finally:
        stop_jobs(list(running.values()))
    return failures


def main() -> None:
    run_program("run.py", run_local)


if __name__ == "__main__":
    main()
