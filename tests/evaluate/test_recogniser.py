import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from cr.dsp.resample import resample
from cr.evaluate.grammar import Grammar
from cr.evaluate.recogniser import FreeRecogniser, GrammarRecogniser

MODEL = "openai/whisper-tiny"
SENTENCES = ["good morning everybody", "bad evening aardvark"]
SLOTS = (("good", "bad"), ("evening", "morning", "morningtide"), ("aardvark", "everybody", "x"))


@pytest.fixture(scope="module")
def speech():
    """Two sentences of the grammar, spoken by a Piper voice."""
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    speaker = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", name + end) for end in ("", ".json")))
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    spoken = {text: next(iter(speaker.synthesize(text, steady))) for text in SENTENCES}
    return [resample(chunk.audio_float_array, chunk.sample_rate, 16000) for chunk in spoken.values()]


@pytest.fixture(scope="module")
def listener():
    return GrammarRecogniser(MODEL, Grammar(SLOTS, (1,)))


def test_words_of_several_tokens_are_heard_alone_or_in_a_batch(listener, speech):
    assert max(map(len, listener.slots[2])) > 1
    assert listener.transcribe(speech) == SENTENCES
    assert listener.transcribe(speech[1:]) == SENTENCES[1:]


def test_silence_still_gives_a_sentence_of_the_grammar(listener):
    heard = listener.transcribe([np.zeros(length, np.float32) for length in (0, 100, 80000)])
    assert all(map(listener.grammar.accepts, heard))


@torch.inference_mode()
def test_at_full_context_the_encoder_is_whispers_own(listener, speech):
    features = listener.extractor(speech[0], sampling_rate=16000, return_tensors="pt").input_features
    expected = listener.model.model.encoder(features).last_hidden_state
    torch.testing.assert_close(listener._listen(speech[0], 30), expected, atol=1e-3, rtol=1e-3)


def test_free_decoding(speech):
    listener = FreeRecogniser(MODEL)
    (heard,) = listener.transcribe(speech[:1])
    assert listener.compare("GOOD MORNING EVERYBODY", heard) == ({"wer": 0, "cer": 0}, {"wer": 3, "cer": 22})
    assert listener.compare("good morning", "")[0] == {"wer": 100, "cer": 100}
    assert listener.compare("[beep]", heard) == ({}, {})
