import runpy
import subprocess
from pathlib import Path

import pytest

VOWELS = runpy.run_path(str(Path(__file__).parents[1] / "asr/vowels.py"))
TINY = "speeds=1 copies=12 steps=350 refiner-steps=40 channels=32 batch-size=12 crop=48 num-mel-bins=40"


@pytest.fixture(scope="session")
def run():
    def run(*arguments, status=0):
        result = subprocess.run(["cr", *map(str, arguments)], capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result.stderr

    return run


@pytest.fixture(scope="session")
def work(tmp_path_factory, run):
    """A small model of a made-up language in `model`, with `train`, `test` and `noisy` data directories."""
    folder = tmp_path_factory.mktemp("pipeline")
    train, test = (
        VOWELS["write_corpus"](folder / name, *size) for name, size in (("train", (30, 0)), ("test", (6, 1)))
    )
    (folder / "tiny.conf").write_text("".join(f"--{option}\n" for option in TINY.split()))
    (folder / "conditions").write_text("noisy generated_noise:snr=3\n")
    run("train", train, folder / "model", "--config", folder / "tiny.conf", "--lexicon", train / "lexicon.txt")
    run("degrade", folder / "conditions", "noisy", test, folder / "noisy")
    return folder


@pytest.fixture(scope="session")
def restored(work, run):
    run("enhance", work / "model", work / "noisy", work / "restored", "--nj", "2")
    return work / "restored"
