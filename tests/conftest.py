"""Fixtures for the real programs that tests drive. One that is missing skips its tests, or fails them under CI=true."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

PROGRAMS = {
    "browser": ["chromium"],
    "kaldi": ["copy-feats"],
    "slurm": ["munged", "slurmctld", "slurmd", "sbatch"],
}


def pytest_configure(config):
    """Scripts under test find this environment's `python3` and `cr` first, as after a recipe's path.sh."""
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
    # The tests start hundreds of programs, each of which would otherwise compile all that it imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    # What cr notes in the user's cache goes to a folder that ends with the run. Downloaded models stay where they are.
    usual, own = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"), tempfile.TemporaryDirectory()
    os.environ.setdefault("HF_HOME", str(usual / "huggingface"))
    os.environ["XDG_CACHE_HOME"] = own.name
    config.add_cleanup(own.cleanup)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Where tests run side by side, those of a folder go to one process, which then trains their models once.

    The recipes go first, since they take longest and the rest can fill in around them.
    """
    items.sort(key=lambda item: item.path.parent.name != "recipe")
    for item in items:
        apart = item.path.match("recipe/test_paper.py")  # as slow as the rest of its folder
        item.add_marker(pytest.mark.xdist_group("paper_recipe" if apart else item.path.parent.name))


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def require(marker):
    if missing := [name for name in PROGRAMS[marker] if not shutil.which(name)]:
        unavailable(f"not on PATH: {', '.join(missing)}")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for marker in PROGRAMS:
        if item.get_closest_marker(marker):
            require(marker)


@pytest.fixture(scope="session")
def voices():
    """Real speech from Debian's packages: a woman's studio prompts, and a man who reads a novel."""
    folders = {
        "asterisk-core-sounds-en-g722": Path("/usr/share/asterisk/sounds/en_US_f_Allison"),
        "pocketsphinx-testdata": Path("/usr/share/pocketsphinx/test/data/librivox"),
    }
    if missing := [package for package, folder in folders.items() if not folder.is_dir()]:
        unavailable(f"not installed: {', '.join(missing)}")
    return tuple(folders.values())


def _wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)


@pytest.fixture(scope="session")
def wait_until():
    return _wait_until


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def slurm_conf(folder):
    controller_port, node_port = free_ports(2)
    return f"""
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={getpass.getuser()}
SlurmdUser={getpass.getuser()}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4096
PartitionName=main Nodes=localhost Default=YES State=UP
"""


@pytest.fixture(scope="session")
def slurm():
    """A one-node cluster of 2 CPUs and 4 GB on loopback, which Slurm's commands find through SLURM_CONF."""
    require("slurm")
    if socket.gethostbyname(socket.gethostname()) != "127.0.0.1":
        unavailable("Slurm listens on the address of the host's name, which is not 127.0.0.1 here")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # short, for the socket's sake
        folder.chmod(0o755)

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            stack.callback(daemon.terminate)

        def ask(*command):
            return subprocess.run(command, capture_output=True, text=True).stdout.strip()

        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        _wait_until((folder / "munge.socket").exists)
        (folder / "slurm.conf").write_text(slurm_conf(folder))
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("SLURM_CONF", str(folder / "slurm.conf"))
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "localhost")
        _wait_until(lambda: ask("sinfo", "--noheader", "--format=%T") == "idle")
        yield
        ask("scancel", "--partition=main")
        _wait_until(lambda: not ask("squeue", "--noheader"))


@pytest.fixture(scope="session")
def example():
    """Writes one of the files that docs/extending.md prints into a folder, and returns its path."""
    manual = (Path(__file__).parents[1] / "docs/extending.md").read_text()

    def write(name, folder):
        code = manual.partition(f"`{name}`:\n\n```")[2].partition("\n")[2].partition("```")[0]
        assert 0 < len(code.splitlines()) < 40
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(code)
        (folder / name).chmod(0o755)
        return folder / name

    return write
