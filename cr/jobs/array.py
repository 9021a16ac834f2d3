"""An array of jobs, as the command line of a runner describes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cr.errors import CrError
from cr.jobs.quoting import job_path

USAGE = "[--max-jobs-run N] [--num-threads N] [--mem SIZE] [--gpu N] [JOB=1:N] LOG COMMAND..."
MOST_JOBS = 100_000
POSITIVE = ("0*[1-9][0-9]{0,8}", "a positive integer")
OPTIONS = {
    "max-jobs-run": POSITIVE,
    "num-threads": POSITIVE,
    "gpu": ("[0-9]{1,9}", "a number of GPUs"),
    "mem": ("[0-9]+[KMGTkmgt]?", "a size such as 500M or 2G"),
    "time": ("[0-9][0-9:-]*", "a limit such as 30 or 2:00:00"),
    "partition": (r"\S+", "a name"),
    "account": (r"\S+", "a name"),
}


@dataclass(frozen=True)
class JobArray:
    """`logs` maps each job's number to its log. `variable` stands for that number in `log` and `command`."""

    variable: str | None
    log: str
    logs: dict[int, Path]
    command: Sequence[str]
    options: dict[str, str]

    def count(self, option: str) -> int:
        """The value of an integer option, or 0 if it was not given."""
        return int(self.options.get(option, 0))


def parse_arguments(arguments: Sequence[str]) -> JobArray:
    """Options may come before or after the range, and the last of a name wins, so a step can add to those in $cmd."""
    rest, options = list(arguments), {}
    variable, jobs = None, range(1, 2)
    while rest:
        if rest[0].startswith("-"):
            option, equals, value = rest.pop(0).partition("=")
            name = option.removeprefix("--")
            if name not in OPTIONS:
                raise CrError(f"unknown option {option}; usage: {USAGE}")
            options[name] = value if equals or not rest else rest.pop(0)
            pattern, meaning = OPTIONS[name]
            if not re.fullmatch(pattern, options[name]):
                raise CrError(f"{option} takes {meaning}, not {options[name]!r}")
        elif variable is None and re.fullmatch(r"\w+=[^/]*", rest[0]):
            variable, _, span = rest.pop(0).partition("=")
            match = re.fullmatch("([0-9]{1,9})(?::([0-9]{1,9}))?", span)
            if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= MOST_JOBS:
                raise CrError(f"{variable}={span} is not a range such as {variable}=1:4, within 1:{MOST_JOBS}")
            jobs = range(int(match[1]), int(match[2] or match[1]) + 1)
        else:
            break
    if len(rest) < 2:
        raise CrError(f"usage: {USAGE}")
    log, *command = rest
    logs = {job: Path(job_path(log, variable, job)) for job in jobs}
    if len(set(logs.values())) < len(logs):
        raise CrError(f"{log}: the log's name must hold {variable}, or all jobs would write to one file")
    return JobArray(variable, log, logs, command, options)
