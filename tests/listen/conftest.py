"""Made-up audio and scripted listeners. Their answers exercise the code and are results of nothing."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from cr.cli import main
from cr.io.audio import write_audio
from cr.io.text import write_table

GRAMMAR = Path(__file__).parents[2] / "egs/chime2_grid/conf/grammar"
TEXT = {
    "s1_bbaz9n": "bin blue at z nine now",
    "s1_lgif2s": "lay green in f two soon",
    "s1_srwq0p": "set red with q zero please",
}


@pytest.fixture(scope="session")
def cr():
    return lambda *arguments: CliRunner().invoke(main, ["listen", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Three utterances in three folders, which differ in level, rate, length and pitch."""
    root = tmp_path_factory.mktemp("corpus")
    rng = np.random.default_rng(0)
    for folder, level, rate, seconds in [
        ("clean", 0.1, 16000, 1),
        ("codec", 0.4, 8000, 1),
        ("restored", 0.003, 16000, 1.1),
    ]:
        for key in TEXT:
            time = np.arange(int(seconds * rate)) / rate
            samples = np.sin(2 * np.pi * rng.uniform(200, 900) * time) + 0.2 * rng.standard_normal(len(time))
            write_audio(root / folder / f"{key}.wav", level * samples, rate)
    write_table(root / "clean/text", TEXT)
    return root


@pytest.fixture(scope="session")
def new(cr, corpus):
    def run(folder, *options):
        versions = [f"Amr/input={corpus / 'codec'}", f"Amr/concat={corpus / 'restored'}"]
        return cr("new", folder, corpus / "clean", *versions, *options)

    return run


@pytest.fixture(scope="session")
def blank_test(new, tmp_path_factory):
    folder = tmp_path_factory.mktemp("blank")
    result = new(folder, "--sentences", 2, "--damaged", "Amr/input", "--grammar", GRAMMAR)
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture
def folder(blank_test, tmp_path):
    """Two sentences in four versions: pages 0 (practice) to 8 are typed, and 9 (practice) to 11 are rated."""
    return shutil.copytree(blank_test, tmp_path / "a test?#")


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, 0

    def start(self):
        command = [sys.executable, "-m", "cr", "listen", "serve", self.folder, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url, self.port = re.search(r"(http://127\.0\.0\.1:(\d+))/", self.process.stdout.readline()).groups()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture
def server(folder):
    running = Server(folder)
    running.start()
    yield running
    running.kill()
