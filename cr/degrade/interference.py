"""Generated interference, for users who bring no corpus of noise, music or other talkers."""

import numpy as np

from cr.degrade.filters import equalise, shape
from cr.dsp.framing import Framing
from cr.dsp.level import rms
from cr.dsp.pitch import crossings, cycles, pitch_marks, track_pitch
from cr.dsp.resample import change_speed
from cr.dsp.splice import nearest, splice


def generated_noise(length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Coloured noise that is steady, swells or comes in knocks."""
    slope = rng.uniform(0, 1.2)
    noise = shape(rng.standard_normal(length, np.float32), rate, lambda f: (1 + f / 100) ** -slope)
    noise, time = equalise(noise, rate, 12, rng, knots=int(rng.integers(4, 24))), np.arange(length) / rate
    kind, events = rng.integers(3), 2 + int(rng.uniform(1, 8) * length / rate)
    if kind == 1:
        noise *= np.interp(time, np.linspace(0, length / rate, events), rng.random(events) ** 2)
    elif kind == 2:
        onsets = np.sort(np.append(0, rng.uniform(0, length / rate, events)))
        latest = np.searchsorted(onsets, time, "right") - 1
        noise *= 0.02 + rng.random(events + 1)[latest] * np.exp((onsets[latest] - time) / rng.uniform(0.005, 0.15))
    return noise


def hum(length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """The mains at 50 or 60 Hz, with a random set of its harmonics."""
    hertz, harmonics = rng.choice([50, 60]) * rng.uniform(0.99, 1.01), np.arange(1, rng.integers(3, 40))
    strengths = rng.random(len(harmonics)) ** 2 * harmonics ** -rng.uniform(0, 1.5)
    period = np.fft.irfft(np.append(0, strengths * np.exp(2j * np.pi * rng.random(len(harmonics)))), 8192)
    return period.astype(np.float32)[(np.arange(length) * (8192 * hertz / rate)).astype(int) % 8192]


def music(length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Two to five parts of notes on a scale, each with its own timbre, register and rhythm, and sometimes drums."""
    mix, beat, key = np.zeros(length, np.float32), rng.uniform(0.12, 0.35) * rate, rng.uniform(0, 12)
    for _ in range(rng.integers(2, 6)):
        lowest, span = 45 * 2 ** rng.integers(5), int(beat * rng.choice([1, 1, 2, 2, 4, 8]))
        time = np.arange(span, dtype=np.float32) / rate
        envelope = np.minimum(time / rng.uniform(0.003, 0.06), 1) * np.exp(-time * rng.uniform(0, 10))
        envelope *= np.minimum(time[::-1] / 0.01, 1) * rng.uniform(0.3, 1)
        harmonics = np.arange(1, min(30, int(rate / 8 / lowest) + 1) + 1)
        timbre = rng.random(len(harmonics)) * harmonics ** -rng.uniform(0.5, 2.5)
        period = np.fft.irfft(np.append(0, timbre), 2048).astype(np.float32)
        period /= rms(period)
        bent = time + rng.choice([0, 0, 3e-4]) * np.sin(2 * np.pi * 5.5 * time)
        for start in range(-rng.integers(span), length, span):
            hertz = lowest * 2 ** ((key + rng.choice([0, 2, 4, 5, 7, 9, 11, 12])) / 12)
            note = (period[(bent * hertz * 2048).astype(int) % 2048] * envelope)[max(-start, 0) : length - start]
            mix[max(start, 0) :][: len(note)] += note
    if rng.random() < 0.6:
        hits = np.exp(-(np.arange(length) % int(beat * rng.choice([1, 2]))) / rate / rng.uniform(0.01, 0.08))
        mix += equalise(rng.standard_normal(length, np.float32), rate, 15, rng) * hits * rms(mix) * rng.uniform(0.2, 2)
    return mix


def cries(length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """The calls of one infant, animal or alarm: gliding tones, more or less rough, pitched above an adult's speech."""
    pitch, seconds = np.exp(rng.uniform(np.log([330, 0.1]), np.log([rng.choice([600, 600, 2400]), 1.5])))
    roughness, breath, decay = 0.08 * rng.random() ** 2, rng.random() ** 3, rng.choice([0, 0, 3])
    harmonics = np.arange(1, max(1, int(0.42 * rate / pitch)) + 1)
    timbre = rng.uniform(0.3, 1, len(harmonics)) * harmonics ** -rng.uniform(0, 1.5)
    period = np.fft.irfft(np.append(0, timbre * np.exp(2j * np.pi * rng.random(len(harmonics)))), 4096)
    sound, start = np.zeros(length, np.float32), -int(rng.uniform(0, 0.25) * min(seconds * rate, length))
    while start < length:
        span = int(seconds * rate * rng.uniform(0.6, 1.4))
        place = np.linspace(0, 1, span)
        glide, jitter, swell = (
            np.interp(place, np.linspace(0, 1, knots), rng.standard_normal(knots))
            for knots in (rng.integers(2, 7), 2 + 250 * span // rate, 6)
        )
        arch = np.sin(np.pi * place).clip(0) ** 0.5
        hertz = pitch * np.exp(0.1 * glide + roughness * jitter + 0.25 * (arch - 0.8))
        call = period[(np.cumsum(hertz) * 4096 / rate).astype(int) % 4096] / rms(period)
        call = (call + breath * rng.standard_normal(span)) * arch * np.exp(0.5 * swell - decay * place)
        part = call[max(-start, 0) : length - start]
        sound[max(start, 0) :][: len(part)] += part
        start += span + int(rng.uniform(0.03, 0.5) * rate)
    formants = equalise(sound, rate, 15, rng, knots=int(rng.integers(8, 24)))
    return shape(formants, rate, lambda f: (1 + (f / rng.uniform(1000, 6000)) ** 2) ** -1)


def other_voice(speech: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """The same speech as another talker might say it: formants and pitch moved apart, and often reversed."""
    framing = Framing(rate, rate * 32 // 1000, rate * 16 // 1000)
    pitch = track_pitch(speech, framing)
    if not pitch.any():
        return speech[::-1]
    own, wanted = float(np.median(pitch[pitch > 0])), float(np.exp(rng.uniform(np.log(85), np.log(280))))
    formants = (wanted / own) ** 0.25 * np.exp(rng.uniform(-0.12, 0.12))
    targets = crossings(cycles(pitch * (wanted / own / formants), framing, len(speech)))
    if len(targets):
        voiced = np.interp(targets, framing.centres(len(pitch)), pitch > 0) > 0.5
        sources = np.where(voiced, nearest(pitch_marks(speech, pitch, framing), targets), targets)
        speech = splice(speech, sources, targets, np.ones(len(targets)), len(speech))
    voice = equalise(change_speed(speech, formants), rate, 9, rng)
    too_like_the_talker = abs(np.log(wanted / own)) < 0.35
    return voice[::-1] if too_like_the_talker or rng.random() < 0.4 else voice
