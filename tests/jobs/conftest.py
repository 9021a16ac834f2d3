import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def utils(tmp_path, monkeypatch):
    """The folder of the scripts, for a test that works in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Path(__file__).parents[2] / "utils"


@pytest.fixture(params=["run.py", pytest.param("slurm.py", marks=pytest.mark.slurm)])
def runner(request, utils):
    if request.param == "slurm.py":
        request.getfixturevalue("slurm")
    return utils / request.param


@pytest.fixture
def call():
    return lambda *command: subprocess.run(command, capture_output=True, text=True)
