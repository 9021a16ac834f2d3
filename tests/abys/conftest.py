import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

from cr.cli import main


@pytest.fixture(scope="session")
def cr():
    """Runs the program, and returns what it printed."""

    def run(*arguments, fails=False):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    return run


@pytest.fixture(scope="session")
def work(tmp_path_factory, cr):
    """Corpora `train`, `test` and `noisy`, the recogniser `ali`, and ideal masks in the framing of `mfcc.conf`."""
    write_corpus = runpy.run_path(str(Path(__file__).parents[1] / "asr/vowels.py"))["write_corpus"]
    work = tmp_path_factory.mktemp("abys")
    write_corpus(work / "train", 40, 0)
    write_corpus(work / "test", 3, 1)
    (work / "mfcc.conf").write_text("--use-energy=false\n--dither=0\n")
    cr(
        "align",
        "--cmvn=utterance",
        "--feats-config",
        work / "mfcc.conf",
        "--lexicon",
        work / "train/lexicon.txt",
        work / "train",
        work / "ali",
    )
    cr("mix-noise", work / "test", work / "noisy")
    masks = f"ark,scp:{work}/masks.ark,{work}/masks.scp"
    cr("oracle-mask", "--feats-config", work / "mfcc.conf", work / "noisy", work / "test", masks)
    return work
