"""Run an array of jobs as a Slurm job array. On its node, each task is one job of the local runner."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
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
LONE_JOB_CPUS = 4  # for a job that is not part of a range, such as a training, and that names no number itself


@dataclass(frozen=True)
class Submission:
    """A job array that Slurm has accepted. `cluster` is empty unless it went to a named cluster."""

    id: str
    cluster: str

    @classmethod
    def parse(cls, answer: str) -> Submission:
        """From what `sbatch --parsable` prints: `id` or `id;cluster`, after any notices of the site's."""
        match = re.search(r"^([0-9]+)(?:;(\S+))?\s*\Z", answer, re.MULTILINE)
        if not match:
            raise CrError(f"sbatch gave no job id, but {' '.join(answer.split())!r}")
        return cls(match[1], match[2] or "")

    def command(self, program: str, *arguments: str) -> list[str]:
        """A Slurm command for this array's cluster. On another, the same id is someone else's job."""
        return [program, *_option("clusters", self.cluster), *arguments]


def _option(name: str, value: str | None) -> list[str]:
    return [f"--{name}={value}"] if value else []


def _call(*command: str, script: str = "") -> str:
    result = subprocess.run(command, input=os.fsencode(script), capture_output=True, process_group=0)
    if result.returncode:
        raise CrError(f"{command[0]} failed: {' '.join(result.stderr.decode(errors='replace').split())}")
    return result.stdout.decode()


def cpus_per_task(array: JobArray) -> int:
    """The CPUs that each task asks for, lowered to those of the partition's largest node so that it can start."""
    wanted = array.count("num-threads") or (1 if array.variable else LONE_JOB_CPUS)
    if wanted == 1:
        return 1
    partition = array.options.get("partition") or os.environ.get("SBATCH_PARTITION")
    where = [*_option("partition", partition), *_option("clusters", os.environ.get("SBATCH_CLUSTERS"))]
    table = _call("sinfo", "--noheader", "--exact", "--format=%P %c", *where)
    nodes = re.findall(r"^(\S+) ([0-9]+)", table, re.MULTILINE)
    sizes = [int(cpus) for name, cpus in nodes if partition or name.endswith("*")]  # * marks the default partition
    return min(wanted, max(sizes, default=wanted))


def batch_script(array: JobArray, cpus: int) -> str:
    runner = [sys.executable, "-m", "cr.jobs.local", "--num-threads", str(cpus)]
    number = f'{array.variable}="$SLURM_ARRAY_TASK_ID"' if array.variable else ""
    return f"#!/bin/sh\nexec {shlex.join(runner)} {number} {shlex.join([array.log, *array.command])}\n"


def sbatch_options(array: JobArray, cpus: int, messages: Path) -> list[str]:
    limit = f"%{array.count('max-jobs-run')}" if array.count("max-jobs-run") else ""
    return [
        f"--array={min(array.logs)}-{max(array.logs)}{limit}",
        f"--job-name={Path(array.log).name}",
        f"--output={str(messages).replace('%', '%%')}",
        "--open-mode=append",
        "--export=ALL",
        "--ntasks=1",
        f"--cpus-per-task={cpus}",
        *([f"--gres=gpu:{array.count('gpu')}"] if array.count("gpu") else []),
        *(
            f"--{name}={array.options[name]}"
            for name in ("mem", "time", "partition", "account")
            if name in array.options
        ),
    ]


def task_states(job: Submission) -> dict[int, str]:
    """The state of each task that the controller still remembers."""
    deadline = time.monotonic() + PATIENCE
    query = job.command("squeue", "--noheader", "--array", "--states=all", f"--jobs={job.id}", "--format=%K %T")
    while True:
        try:
            table = _call(*query)
        except CrError as error:
            if "Invalid job id" in str(error):
                return {}
            if time.monotonic() > deadline:
                raise
            time.sleep(LONGEST_POLL)
        else:
            return {int(task): state for task, state in re.findall(r"^([0-9]+) (\S+)", table, re.MULTILINE)}


def wait_for(job: Submission, array: JobArray) -> dict[int, str]:
    """The final state of each task that was seen to end."""
    ended: dict[int, str] = {}
    pause = FIRST_POLL
    with Progress(len(array.logs)) as progress:
        while True:
            time.sleep(pause)
            pause = min(1.2 * pause, LONGEST_POLL)
            states = task_states(job)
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
    cpus = cpus_per_task(array)
    options = sbatch_options(array, cpus, messages)
    job = Submission.parse(_call("sbatch", "--parsable", *options, script=batch_script(array, cpus)))
    watchdog = start_watchdog(shlex.join(job.command("scancel", job.id)))
    try:
        states = wait_for(job, array)
    except BaseException:
        watchdog.communicate()
        raise
    dismiss(watchdog)
    failures = {}
    for task, log in array.logs.items():
        state, code = states.get(task), exit_code(log)
        if state != "COMPLETED" and (state or code != 0):
            cause = f"exit code {code}" if code else "".join(tail(messages)[-1:]) or "it did not finish"
            name = f"{job.id}_{task}" + f" on {job.cluster}" * bool(job.cluster)
            failures[task] = f"{state or 'left the queue'} as Slurm job {name}, {cause}"
    if not tail(messages):
        messages.unlink(missing_ok=True)
    return failures


def main() -> None:
    run_program("slurm.py", run_slurm)
