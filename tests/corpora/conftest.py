import itertools
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from cr.cli import main
from cr.io.audio import write_audio


@pytest.fixture(autouse=True)
def in_awkward_folder(tmp_path, monkeypatch):
    folder = tmp_path / "l'été [2]"
    folder.mkdir()
    monkeypatch.chdir(folder)


@pytest.fixture
def cr():
    def run(arguments, status=0):
        result = CliRunner().invoke(main, arguments.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def codes():
    """24 GRID sentences."""
    return ["".join(code) for code in itertools.product("bl", "bg", "a", "afz", "2z", "n")]


@pytest.fixture
def record():
    def write(pattern, names, rate=16000):
        for name in names:
            write_audio(Path(pattern.format(name)), np.zeros(80), rate)

    return write
