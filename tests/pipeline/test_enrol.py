"""`cr enrol`, and what keeps a model's folder whole."""

import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

import cr
from cr.io import integrity
from cr.io.audio import write_audio
from cr.io.datadir import DataDir
from cr.io.model import lock_model

WITHOUT_PYTORCH = """import sys
sys.modules["torch"] = None
from cr.cli import main
clean, more, model, out = sys.argv[1:]
for arguments in (["enrol", clean, model], ["enrol", more, model, "--add"], ["enhance", model, more, out + "/a"],
                  ["enhance", more, out + "/b"]):
    main(arguments, standalone_mode=False)"""


@pytest.fixture
def copy(enrolled, tmp_path):
    return shutil.copytree(enrolled, tmp_path / "moved modèl")


def utterances(model):
    return {utterance for utterance, _ in cr.load(model).dictionary_part.facts["recordings"]}


def ids(*folders):
    return {key for folder in folders for key in DataDir.load(folder).ids}


def zero_the_middle(path):
    with path.open("r+b") as stream:
        stream.seek(path.stat().st_size // 2)
        stream.write(bytes(path.stat().st_size // 4))


def test_enrolling_and_restoring_need_no_pytorch(speech, tmp_path):
    clean, more = speech / "test/dir-nomore.wav", speech / "other"
    subprocess.run([sys.executable, "-c", WITHOUT_PYTORCH, clean, more, tmp_path / "model", tmp_path], check=True)
    assert utterances(tmp_path / "model") == ids(clean, more)
    assert ids(tmp_path / "a") == ids(tmp_path / "b") == ids(more)


def test_two_additions_at_once_both_land(speech, copy):
    with lock_model(copy, "twin"):  # until both are under way
        commands = (["cr", "enrol", speech / name, copy, "--add"] for name in ("test", "other"))
        runs = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for command in commands]
        waited = [any("waiting for another run" in line for line in run.stderr) for run in runs]
    for run in runs:
        messages = run.communicate()[1]
        assert run.returncode == 0, messages
    assert all(waited)
    assert utterances(copy) == ids(speech / "train", speech / "test", speech / "other")


def test_the_same_speech_is_added_once_whatever_its_name(speech, copy, run, content, tmp_path):
    size = cr.load(copy).size
    run("enrol", file := speech / "test/dir-nomore.wav", copy, "--add")
    assert cr.load(copy).size > size
    before = content(copy)
    for again in (file, shutil.copy(file, tmp_path / "renamed.wav")):
        run("enrol", again, copy, "--add")
        assert content(copy) == before


def test_an_added_talker_is_used_and_named(speech, copy, run, signals, tmp_path):
    DataDir.load(speech / "other").save(extra := tmp_path / "extra")
    (extra / "utt2spk").write_text("".join(f"{key} reader\n" for key in sorted(ids(extra))))
    (extra / "spk2utt").unlink()
    size = cr.load(copy).size
    run("enrol", extra, copy, "--add")
    model = cr.load(copy)
    his, hers = (model.restore(signals(speech / name)[0]).track.path for name in ("noisy_other", "noisy_test"))
    assert np.mean(his >= size) > 0.5
    assert (model.talker(his), model.talker(hers)) == ("reader", "talker")


def test_a_model_copied_without_its_dot_files_takes_more_speech(speech, enrolled, run, content, tmp_path):
    copy = shutil.copytree(enrolled, tmp_path / "bare", ignore=shutil.ignore_patterns(".*"))
    run("enrol", file := speech / "test/dir-nomore.wav", copy, "--add")
    assert utterances(copy) == ids(speech / "train", file)
    assert content(copy).keys() == content(enrolled).keys()


def test_enrolling_again_swaps_the_dictionary_unless_it_fails(speech, copy, run, content, tmp_path):
    before = content(copy)
    write_audio(tmp_path / "silence.wav", np.zeros(16000), 16000)
    assert "only silence" in run("enrol", tmp_path / "silence.wav", copy, status=1)
    assert content(copy) == before
    run("enrol", file := speech / "test/dir-nomore.wav", copy)
    assert utterances(copy) == ids(file)


def test_enrolling_replaces_neither_a_trained_model_nor_other_files(speech, work, run, content, tmp_path):
    for source, cause in [(work / "model", "--add"), (work / "test", "data directory"), (speech / "test", "not empty")]:
        target = shutil.copytree(source, tmp_path / cause)
        assert cause in run("enrol", speech / "other", target, status=1)
        assert content(target) == content(source)


@pytest.mark.parametrize("name", ["dictionary/audio.npy", "network/weights.safetensors", "network/part.json"])
def test_a_models_own_file_is_no_output(speech, copy, enrolled, run, content, name):
    assert name in run("enhance", copy, speech / "test/dir-nomore.wav", copy / name, status=1)
    assert content(copy) == content(enrolled)


@pytest.mark.parametrize(
    "name", ["dictionary/audio.npy", "dictionary/keys.npy", "dictionary/index.faiss", "network/weights.safetensors"]
)
def test_a_file_zeroed_in_part_is_refused(speech, copy, run, name):
    zero_the_middle(copy / name)
    with pytest.raises(cr.CrError, match=f"{name}: is corrupt"):
        cr.load(copy)


def test_a_large_file_is_read_once_and_again_when_it_has_changed(speech, copy, run, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(integrity, "SMALL", 0)
    monkeypatch.setattr(integrity, "SETTLED", 0.05)
    time.sleep(0.1)
    cr.load(copy)
    with monkeypatch.context() as patch:
        patch.delattr("hashlib.file_digest")
        cr.load(copy)
    original = shutil.copy2(path := copy / "dictionary/audio.npy", tmp_path)
    zero_the_middle(path)
    shutil.copystat(original, path)
    with pytest.raises(cr.CrError, match="audio.npy: is corrupt"):
        cr.load(copy)
    assert "audio.npy: is corrupt" in run("enrol", speech / "test/dir-nomore.wav", copy, "--add", status=1)


@pytest.mark.parametrize(("name", "warns"), [("test", False), ("noisy_test", True)])
def test_noisy_speech_that_is_given_as_clean_gets_a_warning(speech, run, caplog, tmp_path, name, warns):
    run("enrol", speech / name / "dir-nomore.wav", tmp_path / "model")
    assert ("seems noisy" in caplog.text) == warns


def test_a_folder_that_was_enrolled_from_an_earlier_base_is_enrolled_again(speech, tuned, run, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("cr.systems.twin.enrol.BASE", tuned)
        run("enrol", speech / "test/dir-nomore.wav", tmp_path)
    assert cr.load(tmp_path).part.fingerprint == cr.load(tuned).part.fingerprint
    run("enrol", speech / "test/tt-weasels.wav", tmp_path)
    assert cr.load(tmp_path).part.fingerprint == cr.load().part.fingerprint
