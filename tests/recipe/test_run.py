import json
import shutil

import numpy as np
import pytest

from cr.errors import CrError
from cr.io.archive import open_archive
from cr.io.datadir import DataDir
from cr.io.datatools import validate
from cr.io.model import DICTIONARY, NETWORK, open_part
from cr.recipe.stamps import Stamps
from cr.systems.options import SystemOptions

DECODE = "exp/twin/decode_test_rev_noise"


def test_the_stages_leave_their_outputs(finished):
    for name in ("train", "devel_rev_noise", "test_rev_noise", "test_rev", "test_rev_8khz"):
        assert validate(finished / "data" / name, ["feats.scp"] if "train" in name else [])
    assert validate(finished / DECODE) == 2 and not (finished / "data/train_mixed").exists()
    damaged, restored = DataDir.load(finished / "data/test_rev_noise"), DataDir.load(finished / DECODE)
    archives = [
        open_archive(finished / DECODE / f"{name}.scp") for name in ("affinity", "units", "predictions", "path")
    ]
    for key in damaged.ids:
        assert len(restored.audio(key)[0]) == len(damaged.audio(key)[0])
        assert len({len(archive[key]) for archive in archives}) == 1
    assert all((finished / name).is_file() for name in (f"{DECODE}/hyp.txt", f"{DECODE}/hyp.ctm", "exp/ali/ali.scp"))


def test_train_and_enhance_give_the_same_audio(bench, finished, tmp_path):
    train = "cr", "train", finished / "data/train", tmp_path / "model", "--config", bench.config, *bench.sources
    bench.call("env", "-u", "OMP_NUM_THREADS", *train)  # rounding depends on the threads, and the recipe took them all
    bench.call("cr", "enhance", tmp_path / "model", finished / "data/test_rev_noise", tmp_path / "out")
    assert bench.outputs(tmp_path / "out") == bench.outputs(finished / DECODE)


def test_more_jobs_than_utterances_change_nothing(bench, finished, work):
    bench.run(work, 5, 7, "--nj", 3)
    assert bench.outputs(work / DECODE) == bench.outputs(finished / DECODE)
    for name in ("affinity.ark", "units.ark", "path.ark"):
        assert (work / DECODE / name).read_bytes() == (finished / DECODE / name).read_bytes()


def test_a_job_of_stored_copies_opens_only_its_share(bench, tmp_path):
    (clean := tmp_path / "clean").mkdir()
    wavs = enumerate(shutil.copy(bench.corpus / f"s1/{code}.wav", tmp_path) for code in bench.codes[:2])
    (clean / "wav.scp").write_text("".join(f"u{n} echo {n} >>{tmp_path}/opened; cat {wav} |\n" for n, wav in wavs))
    (tmp_path / "conf").write_text(f"--copies=1\n--speeds=1\n--mixture={tmp_path}/mixture")
    (tmp_path / "mixture").write_text("hum 1 hum")
    bench.call("steps/degrade_train.sh", "--config", tmp_path / "conf", "--nj", 2, clean, tmp_path / "mixed")
    assert validate(tmp_path / "mixed") == 2
    assert sorted((tmp_path / "opened").read_text()).count("0") == 2, "once to be timed, and once to be damaged"


@pytest.mark.slurm
def test_slurm_gives_the_same_audio(bench, finished, work, slurm):
    shutil.rmtree(work / DECODE)
    bench.run(work, 5, 7, "--nj", 2, "--cmd", "utils/slurm.py --mem 1G")
    assert bench.outputs(work / DECODE) == bench.outputs(finished / DECODE)


def test_the_report_has_every_current_system(bench, work):
    scoring = ["--metrics", "estoi", "--max-scored", 1]
    baselines = ["local/run_baselines.sh", "--work-dir", work, "--conditions", "rev_noise", "--kinds", "mask"]
    bench.run(work, 8, 8, *scoring)
    bench.call(*baselines, "--nj", 1, *scoring)
    results = (work / "exp/RESULTS.md").read_text()
    assert all(f"| {system} |" in results for system in ("input", "twin", "mask", "clean"))
    assert "estoi" in json.loads((work / DECODE / "scores.json").read_text())["mean"]
    assert (work / "exp/report/index.html").is_file()

    mixed = work / "data/train_mixed"
    assert validate(mixed, ["feats.scp"]) == 2 * validate(work / "data/train")
    shutil.rmtree(mixed / "log")
    bench.call("steps/make_mixed.sh", "--config", bench.config, *bench.sources, work / "data/train", mixed)
    assert not (mixed / "log").exists(), "copies that are up to date were made again"
    shutil.rmtree(mixed)
    Stamps(None).check(work / "exp/mask/decode_test_rev_noise/scores.json")

    with (work / "exp/mask/network/part.json").open("a") as description:
        description.write("\n")
    assert "is left out" in bench.call("cr", "report", work / "exp", "--data", work / "data", "--examples", 0)
    assert "| mask |" not in (work / "exp/RESULTS.md").read_text()


@pytest.mark.kaldi
def test_kaldis_features_give_the_dictionarys_keys(bench, finished, work, tmp_path):
    """Kaldi's dither makes them differ a little from our own."""
    train, options = work / "data/train", ["--config=../../exp/ali/fbank.conf", "--dither=1"]
    bench.call("compute-fbank-feats", *options, "scp:wav.scp", f"ark,scp:{tmp_path}/a.ark,feats.scp", cwd=train)
    with pytest.raises(CrError, match="earlier .*feats.scp; run again from stage 4"):
        Stamps(None).check(work / "exp/twin/dictionary")
    bench.call("steps/build_dictionary.sh", "--config", bench.config, train, work / "exp/twin")
    ours, theirs = (open_part(run / "exp/twin", DICTIONARY).array("keys").astype(float) for run in (finished, work))
    assert 0 < np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(ours)


@pytest.mark.kaldi
def test_a_baseline_trains_on_features_from_kaldi(bench, finished, tmp_path):
    fbank, train, mixed = bench.recipe / "conf/kaldi_fbank.conf", finished / "data/train", tmp_path / "mixed"
    config = ["--config", bench.write_config("kaldi.conf", fbank.read_text()), "--nj", 1]
    bench.call("steps/degrade_train.sh", *config, *bench.sources, train, mixed)
    bench.call("compute-fbank-feats", f"--config={fbank}", "scp:wav.scp", f"ark,scp:{mixed}/a.ark,feats.scp", cwd=mixed)
    bench.call("steps/make_mixed.sh", *config, *bench.sources, train, mixed)
    assert "a.ark" in (mixed / "feats.scp").read_text()
    bench.call("steps/train.sh", *config, "--system", "mask", train, mixed, tmp_path / "model")
    assert open_part(tmp_path / "model", NETWORK).options(SystemOptions).framing.hop == 160
