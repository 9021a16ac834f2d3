"""Effects that keep both ears, or all the microphones of an array. docs/channels.md describes them."""

from collections.abc import Iterable

import numpy as np

from cr.degrade.effects import SNR, add_interference
from cr.degrade.noise import excerpt
from cr.degrade.registry import Signal, effect
from cr.degrade.rooms import reverberate
from cr.dsp.channels import mean_of
from cr.errors import CrError

LEAD_IN = 0.5  # seconds of noise before the utterance, so that the room is already ringing


@effect("filtered", spatial=True)
def binaural_room(signal: Signal) -> np.ndarray:
    signal.places = signal.sources.places(signal.rng)
    signal.place = int(signal.rng.integers(len(signal.places)))
    return reverberate(mean_of(signal.samples), signal.places[signal.place])


def _noise_from(signal: Signal, places: Iterable[int]) -> np.ndarray:
    """(samples, channels): each place plays another stretch of one recording."""
    if len(signal.places) < 2:
        raise CrError("noise from other directions needs `binaural_room` before it, and two room responses or more")
    lead = round(LEAD_IN * signal.rate)
    length = lead + len(signal.samples)
    recording = signal.sources.recording(4 * length, signal.rng)
    heard = (reverberate(excerpt(recording, length, signal.rng), signal.places[place]) for place in places)
    return sum(heard, np.zeros((length, 1), np.float32))[lead:]


@effect(spatial=True, snr=SNR)
def directional_noise(signal: Signal, snr: float) -> np.ndarray:
    others = [place for place in signal.rng.permutation(len(signal.places)).tolist() if place != signal.place]
    return add_interference(signal, _noise_from(signal, others[:1]), snr)


@effect(spatial=True, snr=SNR)
def diffuse_noise(signal: Signal, snr: float) -> np.ndarray:
    return add_interference(signal, _noise_from(signal, range(len(signal.places))), snr)


@effect("clean", spatial=True)
def mono(signal: Signal) -> np.ndarray:
    signal.places = ()
    return mean_of(signal.samples)
