import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def write_corpus():
    return runpy.run_path(str(Path(__file__).with_name("vowels.py")))["write_corpus"]
