import runpy
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from cr.cli import main
from cr.dsp.level import rms
from cr.io.audio import read_audio, write_audio
from cr.io.datadir import DataDir

VOWELS = runpy.run_path(str(Path(__file__).parents[1] / "asr/vowels.py"))
BRIEF = "speeds=1 steps=120 refiner-steps=4 batch-size=6 crop=48"
HEARD = "vm-advopts vm-delete vm-forward vm-helpexit vm-login vm-mismatch vm-next vm-nobox vm-rec-name vm-sorry"
UNHEARD = "agent-pass conf-invalid dir-nomore tt-weasels"


@pytest.fixture(scope="session")
def run():
    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture(scope="session")
def write_config():
    def write(path, options):
        path.write_text("".join(f"--{option}\n" for option in options.split()))
        return path

    return write


@pytest.fixture(scope="session")
def signals():
    def read(folder):
        data = DataDir.load(folder)
        return [data.audio(key)[0] for key in data.ids]

    return read


@pytest.fixture(scope="session")
def content():
    """The bytes of each visible file in a folder."""
    return lambda folder: {p.relative_to(folder): p.read_bytes() for p in folder.rglob("[!.]*") if p.is_file()}


@pytest.fixture(scope="session")
def speak():
    return VOWELS["speak"]


@pytest.fixture(scope="session")
def vowels(tmp_path_factory, run):
    """A made-up language, in the data directories `train`, `test` and `noisy`."""
    folder = tmp_path_factory.mktemp("vowels")
    for name, size in (("train", (30, 0)), ("test", (6, 1))):
        VOWELS["write_corpus"](folder / name, *size)
    (folder / "conditions").write_text("noisy generated_noise:snr=3\n")
    run("degrade", folder / "conditions", "noisy", folder / "test", folder / "noisy")
    return folder


@pytest.fixture(scope="session")
def work(vowels, run, write_config):
    """The same folder with `model`, which is the base after brief training on that language and its transcripts."""
    (vowels / "mixture").write_text("noisy 1 generated_noise:snr=0..9\n")
    config, train = (
        write_config(vowels / "brief.conf", f"{BRIEF} learning-rate=0.005 mixture={vowels / 'mixture'}"),
        vowels / "train",
    )
    run("train", train, vowels / "model", "--config", config, "--lexicon", train / "lexicon.txt")
    return vowels


@pytest.fixture(scope="session")
def restored(work, run):
    run("enhance", work / "model", work / "noisy", work / "restored", "--nj", "2")
    return work / "restored"


@pytest.fixture(scope="session")
def speech(tmp_path_factory, voices):
    """Folders of real speech: one talker's `train` and `test`, and an `other`. The last two also have noisy copies."""
    folder, (prompts, novel), rng = tmp_path_factory.mktemp("speech"), voices, np.random.default_rng(0)
    for name, files in {
        "train": [prompts / f"{prompt}.g722" for prompt in HEARD.split()],
        "test": [prompts / f"{prompt}.g722" for prompt in UNHEARD.split()],
        "other": sorted(novel.glob("*.wav"))[1:3],
    }.items():
        for file in files:
            samples, rate = read_audio(file)
            samples = samples * (0.05 / rms(samples))
            write_audio(folder / name / f"{file.stem}.wav", samples, rate)
            if name != "train":
                noisy = samples + rng.normal(0, 0.028, len(samples))  # 5 dB
                write_audio(folder / f"noisy_{name}" / f"{file.stem}.wav", noisy, rate)
    return folder


@pytest.fixture(scope="session")
def enrolled(speech, run):
    run("enrol", speech / "train", speech / "enrolled")
    return speech / "enrolled"


@pytest.fixture(scope="session")
def tuned(speech, run, write_config):
    """Trained on the default mixture of damage, with no transcripts."""
    config = write_config(speech / "brief.conf", f"{BRIEF} steps=30")
    run("train", speech / "train", speech / "tuned", "--config", config)
    return speech / "tuned"
