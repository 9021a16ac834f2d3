import fcntl
import json
import os
import shutil
import signal
import subprocess

import pytest

from cr.errors import CrError
from cr.recipe.stamps import Stamps
from cr.systems.settings import Settings

DECODE = "exp/twin/decode_test_rev_noise"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--grdi", "x"], "unknown option --grdi"),
        (["--nj", "0"], "--nj takes"),
        (["--conditions", "../x"], "--conditions takes"),
        (["--config", "absent.conf"], "absent.conf"),
        (["--grid", "absent"], "absent"),
        (["--stage", "6"], "affinity.ark: no such file"),
    ],
)
def test_a_bad_call_gives_one_line(bench, tmp_path, options, cause):
    assert cause in bench.refusal(tmp_path, 0, 8, *options)
    assert not (tmp_path / "data").exists()


def test_a_second_run_is_refused(bench, work):
    with (work / "exp/.run/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run" in bench.refusal(work, 7, 7)


def test_a_foreign_folder_is_kept(bench, work):
    (work / DECODE / ".cr").unlink()
    assert "cr did not make it" in bench.refusal(work, 5, 5)
    assert (work / DECODE / "wav.scp").exists()


def test_an_earlier_stage_keeps_its_options(bench, work):
    assert "stage 1 ran with another --rirs" in bench.refusal(work, 5, 5, "--rirs", bench.noises)
    assert "--steps=2, not 3" in bench.refusal(work, 4, 4, "--config", bench.write_config("more.conf", "--steps=3"))


@pytest.mark.parametrize(
    ("change", "stale", "sound", "stage"),
    [
        ({"seed": 1}, "data/test_rev_noise/wav.scp", "exp/ali/ali.ark", 1),
        ({"low_freq": 56.0}, "data/train/feats.scp", "data/test_rev_noise/wav.scp", 2),
        ({"steps": 5}, f"{DECODE}/wav.scp", "data/train/feats.scp", 3),
        ({"speeds": "1,1.1"}, "exp/twin/network", "data/test_rev_noise/wav.scp", 3),
        ({"candidates": 3}, f"{DECODE}/path.ark", "exp/twin/refiner", 5),
        ({"join_cost": 3.0}, f"{DECODE}/wav.scp", f"{DECODE}/affinity.ark", 6),
        ({"refine": False}, f"{DECODE}/wav.scp", f"{DECODE}/path.ark", 7),
    ],
)
def test_a_setting_spoils_only_what_depends_on_it(bench, finished, change, stale, sound, stage):
    stamps = Stamps(Settings([*Settings.read(bench.config).lines, *((k, str(v)) for k, v in change.items())]))
    stamps.check(finished / sound)
    with pytest.raises(CrError, match=f"from stage {stage}"):
        stamps.check(finished / stale)


@pytest.mark.parametrize(
    ("edited", "stale"),
    [
        ("exp/twin/network/part.json", f"{DECODE}/affinity.ark"),
        ("exp/twin/refiner/part.json", f"{DECODE}/wav.scp"),
        ("data/train/text", "exp/twin/network"),
        ("data/train/feats.scp", "exp/twin/dictionary"),
        ("data/test/wav.scp", f"{DECODE}/wav.scp"),
    ],
)
def test_changed_data_or_model_spoils_its_products(work, edited, stale):
    Stamps(None).check(work / stale)
    with (work / edited).open("a") as file:
        file.write("\n")
    with pytest.raises(CrError, match="made from an earlier"):
        Stamps(None).check(work / stale)


@pytest.mark.parametrize("part", ["network", "refiner"])
def test_training_depends_on_the_rooms_the_noises_and_the_mixture(bench, finished, part):
    inputs = json.loads((finished / f"exp/twin/.{part}.stamp").read_text())["inputs"]
    sources = {(finished / "exp/twin" / name).resolve() for name in inputs}
    assert {bench.rirs, bench.noises, bench.folder / "mixture"} <= sources


def test_stored_copies_are_made_again_only_when_they_must_be(bench, finished, tmp_path):
    product, mixture = tmp_path / "mixed/wav.scp", shutil.copy(bench.folder / "mixture", tmp_path)

    def remade(*inputs, copies="2"):
        stamps = Stamps(Settings([("mixture", str(mixture)), ("copies", copies)]))
        if begun := stamps.begin("degrade_train", product, [finished / "data/train", *inputs], reuse=True):
            product.touch()
            product.with_name(".wav.scp.unfinished").rename(product.with_name(".wav.scp.stamp"))
        return begun

    assert [remade(), remade(), remade(copies="3"), remade(bench.rirs), remade(bench.rirs)] == [1, 0, 1, 1, 0]
    with open(mixture, "a") as file:
        file.write("more 1 noise\n")
    assert remade(bench.rirs)
    product.with_name(".wav.scp.stamp").rename(product.with_name(".wav.scp.unfinished"))
    assert remade(bench.rirs)
    product.with_name(".wav.scp.stamp").unlink()
    assert not remade(), "copies without a stamp are the user's own"


@pytest.mark.parametrize("entry", ["sox {} -t wav - |", "{}:2"])
def test_a_file_behind_a_command_or_an_offset_spoils_its_products(tmp_path, entry):
    (audio := tmp_path / "audio").write_text("before")
    (tmp_path / "wav.scp").write_text(f"a {entry.format(audio)}\n")
    Stamps(None).begin("degrade", product := tmp_path / "out/wav.scp", [tmp_path])
    product.touch()
    product.with_name(".wav.scp.unfinished").rename(product.with_name(".wav.scp.stamp"))
    Stamps(None).check(product)
    audio.write_text("after")
    with pytest.raises(CrError, match="made from an earlier"):
        Stamps(None).check(product)


def test_a_broken_stage_never_passes_for_complete(bench, finished, work, wait_until):
    for number in (signal.SIGKILL, signal.SIGINT):
        shutil.rmtree(work / DECODE / "log")
        command = ["env", "--default-signal=INT", *map(str, bench.command(work, 6, 7))]  # a background shell ignores it
        with subprocess.Popen(command, cwd=bench.recipe, process_group=0) as run:
            wait_until((work / DECODE / "log/viterbi.1.log").exists)
            os.killpg(run.pid, number)
        assert run.returncode and not (work / DECODE / "wav.scp").exists()
        with (work / "exp/.run/lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # waits for the steps to end
        assert "path.ark: was not finished" in bench.refusal(work, 7, 7)

    bench.call("bash", "-c", 'ulimit -f 16; exec "$@"', "full disk", *bench.command(work, 6, 7), fails=True)
    with pytest.raises(CrError, match="wav.scp: was not finished"):
        Stamps(None).check(work / DECODE / "wav.scp")
    bench.run(work, 7, 7)
    assert bench.outputs(work / DECODE) == bench.outputs(finished / DECODE)
