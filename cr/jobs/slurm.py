"""Run an array of jobs as a Slurm job array. On its node, each task is one job of the local runner."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from cr.errors import CrError
from cr.jobs.array import JobArray
from cr.jobs.logs import Progress, exit_code, tail
from cr.jobs.program import dismiss, run_program, start_watchdog

ENDED = {
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
}
FIRST_POLL, LONGEST_POLL = 0.2, 5.0  # seconds
PATIENCE = 600  # seconds for which the controller may be out of reach


def _call(*command: str, script: str = "") -> str:
    result = subprocess.run(command, input=os.fsencode(script), capture_output=True, process_group=0)
    if result.returncode:
        raise CrError(f"{command[0]} failed: {' '.join(result.stderr.decode(errors='replace').split())}")
    return result.stdout.decode()


def batch_script(array: JobArray) -> str:
    runner = [sys.executable, "-m", "cr.jobs.local", "--num-threads", str(array.count("num-threads") or 1)]
    number = f'{array.variable}="$SLURM_ARRAY_TASK_ID"' if array.variable else ""
    return f"#!/bin/sh\nexec {shlex.join(runner)} {number} {shlex.join([array.log, *array.command])}\n"


def sbatch_options(array: JobArray, messages: Path) -> list[str]:
    limit = f"%{array.count('max-jobs-run')}" if array.count("max-jobs-run") else ""
    return [
        f"--array={min(array.logs)}-{max(array.logs)}{limit}",
        f"--job-name={Path(array.log).name}",
        f"--output={str(messages).replace('%', '%%')}",
        "--open-mode=append",
        "--export=ALL",
        "--ntasks=1",
        f"--cpus-per-task={array.count('num-threads') or 1}",
        *([f"--gres=gpu:{array.count('gpu')}"] if array.count("gpu") else []),
        *(
            f"--{name}={array.options[name]}"
            for name in ("mem", "time", "partition", "account")
            if name in array.options
        ),
    ]


def task_states(job_id: str) -> dict[int, str]:
    """The state of each task that the controller still remembers."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            table = _call("squeue", "--noheader", "--array", "--states=all", f"--jobs={job_id}", "--format=%K %T")
        except CrError as error:
            if "Invalid job id" in str(error):
                return {}
            if time.monotonic() > deadline:
                raise
            time.sleep(LONGEST_POLL)
        else:
            return {int(task): state for task, state in map(str.split, table.splitlines()) if task.isdigit()}


def wait_for(job_id: str, array: JobArray) -> dict[int, str]:
    """The final state of each task that was seen to end."""
    ended: dict[int, str] = {}
    pause = FIRST_POLL
    with Progress(len(array.logs)) as progress:
        while True:
            time.sleep(pause)
            pause = min(1.2 * pause, LONGEST_POLL)
            states = task_states(job_id)
            ended |= {task: state for task, state in states.items() if state in ENDED}
            active = {task: state for task, state in states.items() if state not in ENDED}
            if not active:
                return ended
            running = [array.logs[task] for task, state in active.items() if state == "RUNNING"]
            progress.show(len(array.logs) - len(active), running)


def run_slurm(array: JobArray) -> dict[int, str]:
    """Submit the array, wait for it, and return the causes of the failures."""
    if not shutil.which("sbatch"):
        raise CrError("sbatch is not on PATH; use run.py on a machine without Slurm")
    for log in array.logs.values():
        log.parent.mkdir(parents=True, exist_ok=True)
        log.unlink(missing_ok=True)  # an earlier run's log must not vouch for a task that never starts
    first = array.logs[min(array.logs)]
    messages = first.with_name(f"{first.name}.slurm")
    messages.unlink(missing_ok=True)
    submitted = _call("sbatch", "--parsable", *sbatch_options(array, messages), script=batch_script(array))
    job_id = submitted.strip().partition(";")[0]
    watchdog = start_watchdog(shlex.join(["scancel", job_id]))
    try:
        states = wait_for(job_id, array)
    except BaseException:
        watchdog.communicate()
        raise
    dismiss(watchdog)
    failures = {}
    for task, log in array.logs.items():
        state, code = states.get(task), exit_code(log)
        if state != "COMPLETED" and (state or code != 0):
            cause = f"exit code {code}" if code else "".join(tail(messages)[-1:]) or "it did not finish"
            failures[task] = f"{state or 'left the queue'} as Slurm job {job_id}_{task}, {cause}"
    if not tail(messages):
        messages.unlink(missing_ok=True)
    return failures


def main() -> None:
    run_program("slurm.py", run_slurm)
