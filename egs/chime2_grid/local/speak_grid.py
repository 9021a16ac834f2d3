#!/usr/bin/env python3
"""Speak seeded GRID sentences with a Piper voice, as a corpus for `./run.sh --grid`. The talker is synthetic.

piper-tts is under the GPL, so it belongs to this recipe and cr never imports it.
"""

import json
import os
import random
from pathlib import Path

import click
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from piper_tts import PiperConfig, PiperVoice, SynthesisConfig
from tqdm import tqdm

from cr.corpora.grid import SLOTS, SYNTHETIC, sentence
from cr.dsp.resample import resample
from cr.errors import CrError
from cr.io.atomic import atomic_dir
from cr.io.audio import write_audio

RATE = 16000
MARGIN = RATE // 5  # samples of near-silence at each end
LEVEL, NOISE_FLOOR = 0.06, 1e-4  # RMS of the speech, and of the hiss that stands in for a quiet room
PACES = (0.88, 1.12)  # durations, relative to the voice's own


def draw_codes(count: int, rng: random.Random) -> list[str]:
    """Distinct sentences, dealt so that the words of each slot are about equally common."""
    codes: dict[str, None] = {}
    decks: list[list[str]] = [[] for _ in SLOTS]
    while len(codes) < count:
        for deck, slot in zip(decks, SLOTS, strict=True):
            deck += [] if deck else rng.sample(list(slot), len(slot))
        codes["".join(deck.pop() for deck in decks)] = None
    return list(codes)


def load_voice(name: str, seed: int) -> PiperVoice:
    """`name` is a voice of rhasspy/piper-voices, such as en_US-john-medium, or the path of an .onnx file."""
    files = [name, f"{name}.json"]
    try:
        if not name.endswith(".onnx"):
            remote = "/".join([name.partition("_")[0], *name.split("-"), f"{name}.onnx"])
            files = [hf_hub_download("rhasspy/piper-voices", file) for file in (remote, f"{remote}.json")]
        config = PiperConfig.from_dict(json.loads(Path(files[1]).read_bytes()))
        onnxruntime.set_seed(seed)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
        return PiperVoice(onnxruntime.InferenceSession(files[0], options, ["CPUExecutionProvider"]), config)
    except Exception as error:  # the hub, its HTTP client and onnxruntime share no narrower class
        raise CrError(f"cannot load the voice {name}: {' '.join(str(error).split())[:200]}") from error


def speak(voice: PiperVoice, code: str, rng: np.random.Generator) -> np.ndarray:
    """(samples,). Each word is pronounced by itself, so that none is reduced and "a" is the letter."""
    phonemes = [phoneme for word in sentence(code).split() for phoneme in [" ", *voice.phonemize(word)[0]]]
    ids = voice.phonemes_to_ids([*phonemes[1:], "."])
    pace = voice.config.length_scale * rng.uniform(*PACES)
    spoken = np.asarray(voice.phoneme_ids_to_audio(ids, SynthesisConfig(length_scale=pace)))
    samples = resample(spoken, voice.config.sample_rate, RATE)
    loud = np.flatnonzero(np.abs(samples) > 0.01 * np.abs(samples).max())
    samples = samples * min(LEVEL / samples[loud[0] : loud[-1]].std(), 0.95 / np.abs(samples).max())
    samples = np.pad(samples, MARGIN)[loud[0] : loud[-1] + 2 * MARGIN]
    return samples + rng.normal(0, NOISE_FLOOR, len(samples))


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--sentences", type=click.IntRange(3, 20000), default=300)
@click.option("--voice", default="en_US-ljspeech-medium", help="A Piper voice's name, or its .onnx file.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0)
def main(out: Path, sentences: int, voice: str, seed: int) -> None:
    note = f"{sentences} sentences spoken by the Piper voice {voice}, seed {seed}\n"
    if (out / SYNTHETIC).is_file() and (out / SYNTHETIC).read_bytes() == note.encode():
        click.echo(f"{out} already holds {note}", nl=False)
        return
    try:
        with atomic_dir(out) as folder:
            talker, rng = load_voice(voice, seed), np.random.default_rng(seed)
            for code in tqdm(draw_codes(sentences, random.Random(seed)), "speaking", unit="sentence", mininterval=2):
                write_audio(folder / "s1" / f"{code}.wav", speak(talker, code, rng), RATE)
            (folder / SYNTHETIC).write_bytes(note.encode())
    except (CrError, OSError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
