"""What a plain install can do, and what it says of the rest."""

import configparser
import subprocess
import sys
from importlib.metadata import PackageNotFoundError
from pathlib import Path

import numpy as np
import pytest

from cr.errors import missing_package
from cr.systems.twin.version1 import speech


@pytest.mark.parametrize(
    ("module", "extra"), [("torch.nn", "train"), ("whisper_normalizer", "score"), ("flask", "listen")]
)
def test_a_missing_package_names_its_extra(module, extra, monkeypatch):
    setup = configparser.ConfigParser()
    setup.read(Path(__file__).parents[2] / "setup.cfg")
    lines = [f'{r}; extra == "{name}"' for name, own in setup["options.extras_require"].items() for r in own.split()]
    monkeypatch.setattr("importlib.metadata.requires", lambda _: lines)  # the installed record may be of an older file
    assert f"pip install '.[{extra}]'" in str(missing_package(ModuleNotFoundError(name=module)))


def test_the_table_of_systems_imports_nothing_slow():
    """Every step of a recipe loads it, in a new process."""
    code = "import sys, cr.recipe.stamps; cr.recipe.stamps.all_systems(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "cr.systems.twin.system" in loaded
    assert not {"faiss", "matplotlib", "onnxruntime", "scipy.signal", "torch"}.intersection(loaded)


def test_without_the_voice_detector_everything_may_be_speech(monkeypatch, caplog):
    def absent(name):
        raise PackageNotFoundError(name)

    arguments = np.zeros(8000, np.float32), 16000, np.arange(5) * 256
    assert speech.speech_probability(*arguments).max() < 0.1
    monkeypatch.setattr(speech, "distribution", absent)
    monkeypatch.setattr(speech, "_detector", speech._detector.__wrapped__)
    assert speech.speech_probability(*arguments).tolist() == [1] * 5
    assert "pip install --no-deps silero-vad" in caplog.text
