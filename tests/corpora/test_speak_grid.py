import random
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

from cr.corpora.grid import SLOTS


@pytest.fixture(scope="module")
def script():
    pytest.importorskip("piper_tts")
    return runpy.run_path(str(Path(__file__).parents[2] / "egs/chime2_grid/local/speak_grid.py"))


def test_a_few_sentences_cover_every_word(script):
    codes = script["draw_codes"](25, random.Random(0))
    assert len(set(codes)) == 25
    assert [set(column) for column in zip(*codes, strict=True)] == [set(slot) for slot in SLOTS]


def test_a_missing_voice_leaves_no_corpus(script):
    result = CliRunner().invoke(script["main"], ["out", "--voice", "gone.onnx"])
    assert result.exit_code == 1 and "cannot load the voice gone.onnx" in result.output
    assert not Path("out").exists()
