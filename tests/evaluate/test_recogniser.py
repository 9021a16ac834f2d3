import json
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from click.testing import CliRunner
from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice, SynthesisConfig

from cr.cli import main
from cr.dsp.resample import resample
from cr.errors import CrError
from cr.evaluate.grammar import Grammar
from cr.evaluate.recogniser import FreeRecogniser, GrammarRecogniser, Whisper, stutters
from cr.io.audio import write_audio

MODEL = "openai/whisper-tiny"
SENTENCES = ["good morning everybody", "bad evening aardvark"]
SLOTS = (("good", "bad"), ("evening", "morning", "morningtide"), ("aardvark", "everybody", "x"))


@pytest.fixture(scope="module")
def say():
    """Speaks a sentence with a Piper voice, by the rules of a language."""
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    speaker = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", name + end) for end in ("", ".json")))
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    english = speaker.config.espeak_voice

    def speak(text, language=english):
        speaker.config.espeak_voice = language
        chunk = next(iter(speaker.synthesize(text, steady)))
        return resample(chunk.audio_float_array, chunk.sample_rate, 16000)

    return speak


@pytest.fixture(scope="module")
def speech(say):
    return [say(text) for text in SENTENCES]


@pytest.fixture(scope="module")
def whisper():
    return Whisper(MODEL)


@pytest.fixture(scope="module")
def listener(whisper):
    return GrammarRecogniser(whisper, "en", Grammar(SLOTS, (1,)))


def test_words_of_several_tokens_are_heard_alone_or_in_a_batch(listener, speech):
    assert max(map(len, listener.slots[2])) > 1
    assert listener.transcribe(speech) == SENTENCES
    assert listener.transcribe(speech[1:]) == SENTENCES[1:]


def test_silence_still_gives_a_sentence_of_the_grammar(listener):
    heard = listener.transcribe([np.zeros(length, np.float32) for length in (0, 100, 80000)])
    assert all(map(listener.grammar.accepts, heard))


@torch.inference_mode()
def test_the_encoder_is_whispers_own_but_for_rounding_to_8_bits(whisper, speech):
    features = transformers.WhisperFeatureExtractor()(speech[0], sampling_rate=16000, return_tensors="pt")
    expected = transformers.WhisperModel.from_pretrained(MODEL).float().encoder(features.input_features)[0][0]
    assert np.corrcoef(whisper.listen(speech[0], 30).ravel(), expected.numpy().ravel())[0, 1] > 0.99


def test_correcting_whole_sentences_is_choosing_within_the_grammar_at_each_step(whisper, listener, say):
    signals = [say("everybody, evening, good")]
    states, said, tokens = [whisper.listen(signals[0], 6)], [], []
    while list(choices := listener._choices(said)) != [listener.stop]:
        others = sorted(set(range(whisper.tokenizer.get_vocab_size())) - set(choices))
        (result,) = whisper.write(states, listener.prompt, len(tokens) + 1, [tokens], suppress_tokens=others)
        tokens = [*tokens, result.sequences_ids[0][-1]]
        said = choices[tokens[-1]]
    assert listener.transcribe(signals) == [" ".join(map(dict.get, listener.slots, said, strict=True))]


def test_speech_past_30_s_is_heard_whole_and_once(whisper, novel):
    (heard,) = FreeRecogniser(whisper, "en").transcribe([np.concatenate([*novel, *novel[:2]])])
    assert [heard.lower().count(words) for words in ("young man", "selfish")] == [2, 1]


@pytest.mark.parametrize(
    ("text", "repeats"),
    [("He was. He was.", True), ("Go. Go.", True), ("a no no no b", True), ("he had had it", False), ("", False)],
)
def test_stutters(text, repeats):
    assert stutters(text) == repeats


def test_german_is_scored_as_german(say, tmp_path):
    text = "das ist mein Haus und das ist mein Garten"
    write_audio(tmp_path / "a.wav", say(text, "de"), 16000)
    (tmp_path / "text").write_text(f"a {text}\n")
    arguments = ["score", str(tmp_path), str(tmp_path / "out.json"), "--metrics", "wer", "--recogniser", MODEL]
    rows = []
    for more in ([], ["--language", "en"]):
        assert CliRunner().invoke(main, arguments + more, catch_exceptions=False).exit_code == 0
        rows.append(json.loads((tmp_path / "out.json").read_text())["utterances"]["a"])
    detected, english = rows  # the voice has a strong English accent, so some words are wrong either way
    assert "mein Haus" in detected["heard"] and "mein Garten" in detected["heard"]
    assert detected["scores"]["wer"] < english["scores"]["wer"]


def test_a_language_that_is_asked_for_wins(whisper):
    assert [whisper.choose_language(asked, ["good morning"]) for asked in (None, "German", "FR")] == ["en", "de", "fr"]
    with pytest.raises(CrError, match="no such language"):
        whisper.choose_language("klingon", [])


def test_a_folder_that_is_no_whisper_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(CrError, match="cannot load this Whisper model: it is a bert model"):
        Whisper(str(tmp_path))


def test_free_decoding_from_a_folder_without_a_normaliser(whisper, speech, tmp_path):
    for file in Path(hf_hub_download(MODEL, "config.json")).parent.iterdir():
        if file.name != "normalizer.json":
            (tmp_path / file.name).symlink_to(file)
    listener = FreeRecogniser(Whisper(str(tmp_path)), "en")
    assert listener.compare("colour", "color")[0]["wer"] == 0
    (heard,) = listener.transcribe(speech[:1])
    assert listener.compare("GOOD MORNING EVERYBODY", heard) == ({"wer": 0, "cer": 0}, {"wer": 3, "cer": 22})
    assert listener.compare("good morning", "")[0] == {"wer": 100, "cer": 100}
    assert listener.compare("[beep]", heard) == ({}, {})
