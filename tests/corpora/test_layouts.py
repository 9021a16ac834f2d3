"""Mock trees of LJSpeech, VCTK, CMU ARCTIC and VoiceBank-DEMAND."""

from pathlib import Path

import numpy as np
import pytest

from cr.corpora.labelled import load_corpus
from cr.corpora.summary import describe_corpus
from cr.corpora.voicebank import last_seconds
from cr.io.audio import write_audio
from cr.io.datadir import DataDir
from cr.io.datatools import validate


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def prepared(table):
    """A table of all three sets."""
    parts = [DataDir.load(Path("data", name)) for name in ("train", "devel", "test")]
    return {key: value for part in parts for key, value in (part.table(table) or {}).items()}


@pytest.mark.parametrize("command", ["ljspeech LJSpeech-1.1", "folder .", "folder LJSpeech-1.1/wavs"])
def test_ljspeech_gives_the_words_as_spoken(cr, record, command):
    record("LJSpeech-1.1/wavs/LJ001-000{}.wav", "123", 22050)
    lines = 'LJ001-0001|"In 1455, he|"In fourteen fifty-five, he\nLJ001-0002|said "no".|\nLJ001-0003|Müller\n'
    write("LJSpeech-1.1/metadata.csv", lines)
    cr(f"prepare {command} data")
    assert [words for _, words in sorted(prepared("text").items())] == [
        '"in fourteen fifty-five, he',
        'said "no".',
        "müller",
    ]
    assert set(prepared("utt2spk").values()) == {"LJ"}
    write("LJSpeech-1.1/metadata.csv", lines + "LJ001-0004,words\n")
    assert "metadata.csv:4: expected `id|words`" in cr(f"prepare {command} data", 1)


@pytest.fixture(params=["wav48/{0}/{0}_{1}.wav", "wav48_silence_trimmed/{0}/{0}_{1}_mic1.flac"])
def vctk(request, record):
    """As in the real one, p315 has no transcripts, and in 0.92 some sentences have only one microphone."""
    for talker in ("p225", "p315", "s5"):
        for number in ("001", "002", "003"):
            path = "VCTK/" + request.param.format(talker, number)
            record("{}", {path, path.replace("mic1", "mic2") if number != "003" else path}, 48000)
            if talker != "p315":
                write(f"VCTK/txt/{talker}/{talker}_{number}.txt", f"Please call {number}.\n")
    return "VCTK/" + request.param.partition("/")[0]


def test_vctk_gives_each_sentence_once(cr, vctk):
    cr("prepare talkers VCTK data --held-out 1")
    assert len(prepared("utt2spk")) == 9 and len(prepared("text")) == 6
    for command in ("vctk VCTK --speaker p225", f"folder {vctk}/p225"):
        cr(f"prepare {command} data")
        assert prepared("text") == {f"p225_00{n}": f"please call 00{n}." for n in "123"}
        assert "mic2" not in str(prepared("wav.scp")) and validate(Path("data/train"), ["text"])
    cr("prepare vctk VCTK data --speaker p315 --microphone 2")
    assert not Path("data/train/text").exists() and len(prepared("wav.scp")) == 3
    assert sum("mic2" in entry for entry in prepared("wav.scp").values()) == 2 * ("trimmed" in vctk)
    assert "--speaker may be p225, p315, s5" in cr("prepare vctk VCTK data --speaker p999", 1)
    assert "is not CMU ARCTIC" in cr("prepare arctic VCTK data", 1)


def test_arctic_keeps_its_talkers_apart(cr, record):
    for talker in ("slt", "bdl", "awb"):
        for folder in ("wav", "orig"):
            record(f"arctic/cmu_us_{talker}_arctic/{folder}/arctic_a000{{}}.wav", "123")
        lines = (f'( arctic_a000{n} "{talker} said \\"{n}\\" (twice)." )\n' for n in "123")
        write(f"arctic/cmu_us_{talker}_arctic/etc/txt.done.data", "".join(lines))
    for command in ("arctic/cmu_us_slt_arctic", "arctic --speaker slt"):
        cr(f"prepare arctic {command} data")
        assert prepared("text") == {f"arctic_a000{n}": f'slt said "{n}" (twice).' for n in "123"}
    assert load_corpus(Path("arctic")).utt2spk["bdl_arctic_a0002"] == "bdl"
    cr("prepare talkers " + " ".join(map(str, Path("arctic").iterdir())) + " data --held-out 1")
    assert len(prepared("text")) == 9 and prepared("text")["awb_arctic_a0001"].startswith("awb said")


def test_voicebank_never_enrols_on_a_test_sentence(cr, record):
    ids = [f"{talker}_00{n}" for talker in ("p232", "p257") for n in "123"]
    for kind in ("clean", "noisy"):
        record(f"vb/{kind}_testset_wav/{{}}.wav", ids, 48000)
    for key in ids:
        write(f"vb/testset_txt/{key}.txt", f"Say {key}.\n")
    assert "lower --test-sentences" in cr("prepare voicebank vb data", 1)
    cr("prepare voicebank vb data --test-sentences 1")
    train, test, noisy = (DataDir.load(f"data/{name}") for name in ("train", "test", "test_demand"))
    assert train.utt2spk == {key: key[:4] for key in ids if key[-1] != "3"}
    assert test.text == noisy.text == {key: f"say {key}." for key in ("p232_003", "p257_003")}
    assert "noisy_testset" in noisy.recordings["p232_003"] and "clean_testset" in test.recordings["p232_003"]

    for kind in ("clean", "demand"):
        record(f"plain/{kind}/{{}}.flac", ids[:2])
    cr("prepare voicebank plain data --enrolment vb/clean_testset_wav")
    assert DataDir.load("data/train").ids == ids[2:3] and DataDir.load("data/test_demand").ids == ids[:2]


def test_a_minute_is_the_fewest_last_sentences_that_reach_it():
    for number in range(4):
        write_audio(f"a/{number}.wav", np.zeros(8000), 16000)
    assert [last_seconds(DataDir.load("a"), seconds).ids for seconds in (1, 1.1)] == [["2", "3"], ["1", "2", "3"]]
    assert len(last_seconds(DataDir.load("a"), 60).ids) == 4


def test_the_summary_counts_minutes_talkers_and_transcripts():
    write_audio("a/long.flac", np.zeros(60 * 8000), 8000)
    assert describe_corpus(DataDir.load("a")) == "1.0 minutes of speech in 1 utterances; talkers: 1; transcripts: 0"
    write("a/wav.scp", "file a/long.flac\npipe cat a/long.flac |\n")
    write("a/segments", "x file 0 12\ny file 30 -1\nz pipe 48 -1\n")
    write("a/utt2spk", "x al\ny al\nz bo\n")
    write("a/text", "x yes\ny\n")
    assert describe_corpus(DataDir.load("a")) == "0.9 minutes of speech in 3 utterances; talkers: 2; transcripts: 1"


@pytest.mark.parametrize("system", ["twin", "nmf"])
def test_train_first_says_what_it_found(cr, vctk, monkeypatch, system):
    given = []
    monkeypatch.setattr("cr.pipeline.train.train", lambda chosen, data, *others: given.append(data.clean))
    said = cr(f"train VCTK model --system {system}")
    assert said == "VCTK: 0.0 minutes of speech in 9 utterances; talkers: 3; transcripts: 6\n"
    assert given[0].text["s5_002"] == "Please call 002."
