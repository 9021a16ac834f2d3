"""The script of overlapping talkers, on two real ones."""

import json

import numpy as np

from cr.dsp.level import rms
from cr.io.datadir import DataDir, write_data_dir


def test_the_overlap_script_mixes_at_0_db_and_takes_each_talker_out(bench, voices, tmp_path):
    hers = [voices[0] / f"{name}.g722" for name in ("vm-login", "vm-helpexit", "vm-mismatch", "conf-invalid")]
    files = {"he": sorted(voices[1].glob("*.wav"))[:3], "she": hers}
    for part, chosen in (("train", slice(-1)), ("clean", slice(-1, None))):
        wavs = {f"{talker}-{file.stem}": file for talker in files for file in files[talker][chosen]}
        (tmp_path / part).mkdir()
        write_data_dir(tmp_path / part, wavs, {key: key.partition("-")[0] for key in wavs})
    recipe, work = bench.copy_recipe("voicebank", bench.folder / "egs/overlap"), tmp_path / "work"
    options = ["--work-dir", work, "--train", tmp_path / "train", "--clean", tmp_path / "clean", "--nj", 1]
    options += ["--config", bench.config, *bench.sources, "--conditions", "he+she", "--metrics", "si_sdr"]
    bench.call("local/run_overlap.sh", *options, cwd=recipe)

    def audio(name):
        return (data := DataDir.load(work / "data" / name)).audio(data.ids[0])[0]

    his, hers = audio("test_he_with_she/clean"), audio("test_she_with_he/clean")
    np.testing.assert_allclose(audio("test_he_with_she"), his + hers, atol=1e-4)
    np.testing.assert_allclose(rms(np.trim_zeros(his)), rms(np.trim_zeros(hers)), rtol=0.02)
    for name in ("he_with_she", "she_with_he"):
        one, both = (
            json.loads((work / f"exp/{system}/decode_test_{name}/scores.json").read_text())["mean"]["si_sdr"]["mean"]
            for system in ("one_talker", "everybody")
        )
        assert one > both + 3
    assert "| one_talker |" in (work / "exp/RESULTS.md").read_text()
