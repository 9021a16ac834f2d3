"""local/run_full_band.sh on buzzes that have a hiss above 8 kHz."""

import numpy as np

from cr.dsp.resample import resample
from cr.io.audio import read_audio, write_audio
from cr.io.datadir import DataDir
from cr.systems.twin.enrol import enrol


def test_the_script_widens_narrow_sentences_with_both_systems(bench, tmp_path):
    rng = np.random.default_rng(0)
    for number, code in enumerate(bench.codes[:5]):
        low = resample(bench.speak(code), 16000, 48000)
        hiss = rng.normal(0, 0.3, len(low)) * np.convolve(np.abs(low), np.ones(960) / 960, "same")
        write_audio(tmp_path / ("train" if number > 1 else "test") / f"{code}.wav", low + hiss, 48000)
    enrol(DataDir.load(tmp_path / "train"), tmp_path / "model")
    recipe = bench.copy_recipe("voicebank", bench.folder / "egs/full_band")
    corpus = "--train", tmp_path / "train", "--clean", tmp_path / "test", "--model", tmp_path / "model"
    options = "--work-dir", tmp_path, "--config", bench.config, "--conditions", "8k", "--nj", 1
    bench.call("local/run_full_band.sh", *corpus, *options, cwd=recipe)

    exp = tmp_path / "exp/full_band"
    assert read_audio(exp / f"twin/decode_test_8k/wav/{bench.codes[0]}.wav")[1] == 48000
    rows = [line.split("|") for line in (exp / "RESULTS.md").read_text().splitlines() if "| 2 |" in line]
    distance = {row[1].strip(): float(row[3].split()[0]) for row in rows}
    assert distance["twin"] < 0.6 * distance["input"] and distance["nmf"] < distance["input"]
