"""A tiny spoken language with known word times: each phone is a buzz through two resonances."""

import numpy as np
import scipy.signal

from cr.io.atomic import claim_dir
from cr.io.audio import write_audio
from cr.io.ctm import TimedWord, write_ctm
from cr.io.datadir import write_data_dir
from cr.io.text import write_lines

RATE = 16000
FORMANTS = {"A": (750, 1200), "E": (500, 1900), "I": (280, 2500), "O": (450, 800), "U": (300, 1400), "S": (4000, 6000)}
SLOTS = [["sa", "so"], ["ia", "eo", "ua"], ["use", "ise", "osi"]]


def phone(name, rng):
    length = int(rng.uniform(0.06, 0.12) * RATE)
    samples = 0.03 * rng.standard_normal(length)
    samples[:: rng.integers(120, 150)] += name != "S"
    for hertz in FORMANTS[name]:
        samples = scipy.signal.lfilter(*scipy.signal.iirpeak(hertz * rng.uniform(0.94, 1.06), 4, RATE), samples)
    return samples * rng.uniform(0.04, 0.08) / samples.std()


def speak(words, rng):
    parts, times = [np.zeros(rng.integers(2000, 3000))], []
    for word in words:
        start = sum(map(len, parts))
        parts += [phone(letter, rng) for letter in word.upper()]
        times.append(TimedWord(word, start / RATE, sum(map(len, parts)) / RATE))
    samples = np.concatenate([*parts, np.zeros(2400)])
    return (samples + 5e-4 * rng.standard_normal(len(samples))).astype(np.float32), times


def write_corpus(folder, count, seed):
    """A data directory, which also holds `lexicon.txt` and the true word times in `ctm`."""
    rng, wavs, times = np.random.default_rng(seed), {}, {}
    claim_dir(folder)
    for number in range(count):
        key = f"s1_{number:03d}"
        samples, times[key] = speak([str(rng.choice(slot)) for slot in SLOTS], rng)
        wavs[key] = folder / f"{key}.wav"
        write_audio(wavs[key], samples, RATE)
    text = {key: " ".join(timed.word for timed in words) for key, words in times.items()}
    write_data_dir(folder, wavs, dict.fromkeys(wavs, "s1"), text)
    write_ctm(folder / "ctm", times)
    write_lines(folder / "lexicon.txt", (f"{word} {' '.join(word.upper())}" for slot in SLOTS for word in slot))
    return folder
