import subprocess

import numpy as np
import pytest
import soundfile


@pytest.fixture(autouse=True)
def in_awkward_folder(tmp_path, monkeypatch):
    """Every test runs in a folder whose name has spaces, quotes, brackets and accents."""
    folder = tmp_path / 'it\'s "déjà" [1], $(vu)'
    folder.mkdir()
    monkeypatch.chdir(folder)


@pytest.fixture
def sh():
    def run(command):
        result = subprocess.run(["bash", "-eo", "pipefail", "-c", command], capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout

    return run


@pytest.fixture
def tone(in_awkward_folder):
    """The samples of `tone.wav`: a one-second sweep at 16 kHz."""
    time = np.arange(16000) / 16000
    values = np.rint(12000 * np.sin(2 * np.pi * (200 + 400 * time) * time)).astype(np.int16)
    soundfile.write("tone.wav", values, 16000)
    return values / np.float32(32768)
