import json
import shutil

import numpy as np
import pytest

import cr
from cr.errors import CrError
from cr.io.audio import read_audio, write_audio
from cr.io.datadir import DataDir
from cr.pipeline.degrade import degrade_for_training
from cr.systems.baselines.examples import load_examples
from cr.systems.options import CopyOptions


@pytest.fixture
def folder(work, tmp_path):
    return shutil.copytree(work / "noisy/wav", tmp_path / "my 'audio' é")


@pytest.fixture
def copy(work, tmp_path):
    return shutil.copytree(work / "model", tmp_path / "moved modèl")


def test_a_moved_model_restores_one_file_to_at_least_its_own_rate(copy, folder, run, tmp_path):
    samples = read_audio(folder / "s1_000.wav")[0][::2]
    write_audio(tmp_path / "narrow.flac", samples, 8000)
    run("enhance", copy, tmp_path / "narrow.flac", tmp_path / "out.wav")
    output, rate = read_audio(tmp_path / "out.wav")
    assert (len(output), rate) == (2 * len(samples), 16000)


def test_a_corrupt_file_is_named_and_the_rest_finished_as_by_any_number_of_jobs(work, restored, folder, run, tmp_path):
    (folder / "broken.wav").write_bytes(b"RIFF nonsense")
    assert "broken.wav" in run("enhance", work / "model", folder, tmp_path / "out", "--nj", "1", status=1)
    assert DataDir.load(tmp_path / "out").ids == DataDir.load(restored).ids
    for path in (restored / "wav").iterdir():
        assert (tmp_path / "out/wav" / path.name).read_bytes() == path.read_bytes()


def test_output_never_takes_the_place_of_other_things(work, restored, folder, run):
    file = folder / "s1_000.wav"
    before = file.read_bytes(), (work / "test/wav.scp").read_bytes()
    cases = [
        (file, file),
        (folder, folder),
        (restored / "wav", restored),
        (folder, work / "test"),
        (folder, work / "model"),
    ]
    for source, out in [*cases, (work / "noisy", folder)]:
        assert len(run("enhance", work / "model", source, out, status=1).splitlines()) == 1
    assert (file.read_bytes(), (work / "test/wav.scp").read_bytes()) == before


@pytest.mark.parametrize(
    "name", ["network/damaged.onnx", "dictionary/keys.npy", "dictionary/index.faiss", "refiner/part.json"]
)
def test_a_truncated_model_names_its_file(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-9])
    with pytest.raises(CrError, match=name):
        cr.load(copy)


@pytest.mark.parametrize(
    ("change", "cause"), [({"version": 3}, "format version 3"), ({"network": "x"}, "earlier network")]
)
def test_parts_that_do_not_fit_are_refused(copy, change, cause):
    path = copy / "dictionary/part.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(CrError, match=cause):
        cr.load(copy)


def test_training_settings_cannot_change_at_restoration(work, tmp_path):
    cr.load(work / "model", work / "brief.conf")
    (config := tmp_path / "other.conf").write_text("--num-mel-bins=23\n")
    with pytest.raises(CrError, match="trained with --num-mel-bins=80"):
        cr.load(work / "model", config)


def test_added_speech_is_labelled_by_a_model_that_knows_words(work, copy, run):
    size = cr.load(copy).size
    run("enrol", work / "test/s1_000.wav", copy, "--add")
    model = cr.load(copy)
    words = model.transcribe(np.arange(size, model.size))
    assert " ".join(word for word, _, _ in words) == DataDir.load(work / "test").text["s1_000"]


def test_a_long_recording_is_damaged_in_pieces_that_stay_aligned(vowels, tmp_path):
    (mixture := tmp_path / "mixture").write_text("same 1 clean\n")
    config, data = CopyOptions(speeds="0.96", copies=1, mixture=str(mixture)), DataDir.load(vowels / "train")
    write_audio(tmp_path / "in/long.wav", np.concatenate([data.audio(key)[0] for key in data.ids] * 3), 16000)
    degrade_for_training(tmp_path / "in", tmp_path / "mixed", config, None, None)
    examples = load_examples(DataDir.load(tmp_path / "in"), DataDir.load(tmp_path / "mixed"), config, tmp_path)
    assert len(examples.copies) > 20
    for start, length, clean_start, *_ in examples.copies.tolist():
        own, partner = examples.inputs[start:][1 : length - 1], examples.clean[clean_start:][1 : length - 1]
        assert np.abs(own - partner).mean() < 0.05
