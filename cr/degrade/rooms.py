"""Reverberation by measured or simulated room responses."""

from functools import cache

import numpy as np
import scipy.fft

from cr.dsp.channels import mean_of
from cr.dsp.level import rms
from cr.dsp.resample import change_speed, fit_length

IMAGE_ORDER = 16
SOUND_SPEED = 343.0
EARS_APART, PLACES = 0.18, 8  # metres, and the places around a simulated pair of microphones


@cache
def simulated_response(seed: int, rate: int) -> np.ndarray:
    """A random shoebox room with RT60 0.15 to 0.75 s: image sources for the early part, decaying noise for the tail."""
    import pyroomacoustics

    rng = np.random.default_rng(seed)
    size, rt60 = rng.uniform([3, 3, 2.4], [9, 7, 3.6]), rng.uniform(0.15, 0.75)
    absorption = min(0.95, 0.161 / (2 * rt60 * (1 / size).sum()))  # Sabine's formula
    pyroomacoustics.constants.set("num_threads", 1)  # the sum's rounding depends on the threads
    room = pyroomacoustics.ShoeBox(size, fs=rate, materials=pyroomacoustics.Material(absorption), max_order=IMAGE_ORDER)
    talker, other = rng.uniform(0.5, size - 0.5, (2, 3))
    room.add_source(talker)
    room.add_microphone(talker + rng.uniform(0.25, 1) * (other - talker))
    room.compute_rir()

    complete = int(rate * IMAGE_ORDER / np.linalg.norm(1 / size) / SOUND_SPEED)  # no image is missing before this
    early, overlap = room.rir[0][0][:complete], complete // 4
    decay = 10 ** (-3 * np.arange(int(rt60 * rate)) / rate / rt60)
    tail = rng.standard_normal(len(decay)) * decay
    return np.append(early, tail[overlap:] * early[-overlap:].std() / rms(tail[:overlap])).astype(np.float32)


@cache
def simulated_places(seed: int, rate: int) -> list[np.ndarray]:
    """The (samples, 2) responses from places on a half circle to two microphones, in a random shoebox room."""
    import pyroomacoustics

    rng = np.random.default_rng(seed)
    size = rng.uniform([4, 4, 2.4], [7, 6, 3.2])
    pyroomacoustics.constants.set("num_threads", 1)
    room = pyroomacoustics.ShoeBox(size, fs=rate, materials=pyroomacoustics.Material(0.45), max_order=IMAGE_ORDER)
    head = size / 2 + rng.uniform(-0.3, 0.3, 3)
    room.add_microphone_array(head[:, None] + np.outer([EARS_APART / 2, 0, 0], [-1, 1]))
    for angle in np.linspace(0.1, 0.9, PLACES) * np.pi:
        room.add_source(head + 1.3 * np.array([np.cos(angle), np.sin(angle), 0]))
    room.compute_rir()
    pairs = zip(*room.rir, strict=True)
    return [np.column_stack([fit_length(ear, rate // 3) for ear in pair]).astype(np.float32) for pair in pairs]


def _direct_sound(response: np.ndarray) -> int:
    strength = np.abs(response)
    onset = int(np.argmax(strength >= 0.5 * strength.max()))
    return onset + int(strength[onset : onset + 4].argmax())


def varied_response(response: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """A like room: up to a quarter larger or smaller, with other reflections' strength and a faster decay."""
    response = (
        change_speed(response[: 2 * rate], rng.choice([0.8, 0.9, 1, 1.1, 1.25])) if len(response) > 8 else response
    )
    after = (np.arange(len(response), dtype=np.float32) - _direct_sound(response)) / rate
    decibels = np.where(after > 0.002, rng.uniform(-9, 2) - rng.uniform(0, 8) ** 2 * after, 0)
    return response * 10 ** (decibels / 20)


def reverberate(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Convolve, keeping the level, the length, and the direct sound where it was.

    A (samples, channels) response gives as many channels, and all this then holds for their mean.
    """
    direct = _direct_sound(mean_of(response))
    response = response[: direct + len(samples)]
    size = scipy.fft.next_fast_len(len(samples) + len(response), real=True)
    wet = scipy.fft.irfft(scipy.fft.rfft(samples, size) * scipy.fft.rfft(response.T, size), size).T
    wet = wet[direct : direct + len(samples)]
    return wet * (rms(samples) / rms(mean_of(wet)))
