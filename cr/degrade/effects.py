"""The built-in damage effects. docs/recipes.md describes them."""

import numpy as np

from cr.degrade import codecs, external, filters, interference
from cr.degrade.noise import scale_to_snr
from cr.degrade.registry import Signal, effect
from cr.degrade.rooms import reverberate, varied_response
from cr.dsp.level import rms

SNR = (0, -60, 100)
SHARE = (0, 0, 1)


@effect("clean")
def clean(signal: Signal) -> np.ndarray:
    return signal.samples


def _in_room(signal: Signal, response: np.ndarray, vary: float) -> np.ndarray:
    if vary and signal.rng.random() < vary:
        response = varied_response(response, signal.rate, signal.rng)
    return reverberate(signal.samples, response)


@effect("filtered", vary=SHARE)
def room(signal: Signal, vary: float) -> np.ndarray:
    return _in_room(signal, signal.sources.response(signal.rng), vary)


@effect("filtered", vary=SHARE)
def simulated_room(signal: Signal, vary: float) -> np.ndarray:
    return _in_room(signal, signal.sources.response(signal.rng, simulated=True), vary)


def add_interference(signal: Signal, sound: np.ndarray, snr: float) -> np.ndarray:
    """The samples with `sound` added at an SNR in dB, which is recorded if it is the first."""
    signal.snr = snr if signal.snr is None else signal.snr
    return signal.samples + scale_to_snr(sound, signal.samples if signal.reference is None else signal.reference, snr)


@effect(snr=SNR, vary=SHARE)
def noise(signal: Signal, snr: float, vary: float) -> np.ndarray:
    sound = signal.sources.noise(len(signal.samples), signal.rng.random() < vary, signal.rng)
    return add_interference(signal, sound, snr)


@effect(snr=SNR)
def generated_noise(signal: Signal, snr: float) -> np.ndarray:
    return add_interference(signal, interference.generated_noise(len(signal.samples), signal.rate, signal.rng), snr)


@effect(snr=SNR)
def music(signal: Signal, snr: float) -> np.ndarray:
    return add_interference(signal, interference.music(len(signal.samples), signal.rate, signal.rng), snr)


@effect(snr=SNR)
def cries(signal: Signal, snr: float) -> np.ndarray:
    return add_interference(signal, interference.cries(len(signal.samples), signal.rate, signal.rng), snr)


@effect(snr=SNR, talkers=(1, 1, 20))
def babble(signal: Signal, snr: float, talkers: float) -> np.ndarray:
    if signal.kind == "absent":
        signal.kind = "foreign"
    voices = [signal.sources.voice(len(signal.samples), signal.rng) for _ in range(round(talkers))]
    return add_interference(signal, np.sum(voices, axis=0), snr)


@effect(snr=(10, -60, 100))
def hum(signal: Signal, snr: float) -> np.ndarray:
    return add_interference(signal, interference.hum(len(signal.samples), signal.rate, signal.rng), snr)


@effect(low=(0, 0, 96000), high=(4000, 100, 96000))
def band(signal: Signal, low: float, high: float) -> np.ndarray:
    return filters.band_limit(signal.samples, signal.rate, low, high)


@effect("filtered", depth=(6, 0, 40))
def equalise(signal: Signal, depth: float) -> np.ndarray:
    return filters.equalise(signal.samples, signal.rate, depth, signal.rng)


@effect("clean", depth=(6, 0, 40))
def microphone(signal: Signal, depth: float) -> np.ndarray:
    response = filters.colouring(signal.rate, depth, signal.rng)
    coloured = filters.shape(signal.samples, signal.rate, response)
    signal.target = coloured if signal.target is signal.samples else filters.shape(signal.target, signal.rate, response)
    return coloured


@effect("filtered", db=(3, -12, 12))
def tilt(signal: Signal, db: float) -> np.ndarray:
    return filters.tilt(signal.samples, signal.rate, db)


@effect("clean", db=(0, -80, 40))
def gain(signal: Signal, db: float) -> np.ndarray:
    factor = 10 ** (db / 20)
    signal.target, signal.gain = signal.target * factor, signal.gain * factor
    return signal.samples * factor


@effect("clean", depth=(20, 0, 60))
def level(signal: Signal, depth: float) -> np.ndarray:
    curve = filters.level_curve(len(signal.samples), signal.rate, depth, signal.rng)
    signal.target = signal.target * curve
    return signal.samples * curve


@effect(db=(12, 0, 40))
def overdrive(signal: Signal, db: float) -> np.ndarray:
    return filters.overdrive(signal.samples, db)


@effect(at=(0.3, 0.001, 1))
def clip(signal: Signal, at: float) -> np.ndarray:
    return filters.clip(signal.samples, at)


@effect(bitrate=(4750, 4750, 12200))
def amr(signal: Signal, bitrate: float) -> np.ndarray:
    return codecs.amr(signal.samples, signal.rate, round(bitrate))


@effect()
def gsm(signal: Signal) -> np.ndarray:
    return codecs.gsm(signal.samples, signal.rate)


@effect(bitrate=(6000, codecs.OPUS_LOWEST, 512000), loss=SHARE, complexity=(10, 0, 10))
def opus(signal: Signal, bitrate: float, loss: float, complexity: float) -> np.ndarray:
    return codecs.opus(signal.samples, signal.rate, round(bitrate), loss, round(complexity), signal.rng)


@effect(bitrate=(16000, 8000, 320000))
def mp3(signal: Signal, bitrate: float) -> np.ndarray:
    return external.through_ffmpeg(signal.samples, signal.rate, "libmp3lame", round(bitrate))


@effect(bitrate=(16000, 8000, 320000))
def aac(signal: Signal, bitrate: float) -> np.ndarray:
    return external.through_ffmpeg(signal.samples, signal.rate, "aac", round(bitrate))


@effect(text="command")
def pipe(signal: Signal, command: str) -> np.ndarray:
    return external.through_command(signal.samples, signal.rate, command)


@effect("foreign")
def other_voice(signal: Signal) -> np.ndarray:
    signal.target = signal.sources.voice(len(signal.samples), signal.rng) * rms(signal.samples)
    return signal.target


@effect("foreign", snr=SNR)
def overlap(signal: Signal, snr: float) -> np.ndarray:
    """A second talker, who is to be kept. A made-up voice is unlike a real one, so half are the corpus's own."""
    length, rng = len(signal.samples), signal.rng
    voice = (signal.sources.voice if rng.random() < 0.5 else signal.sources.own_voice)(length, rng)
    voice = scale_to_snr(voice, signal.samples, snr)
    signal.target = signal.target + voice
    return signal.samples + voice


@effect("absent")
def no_voice(signal: Signal) -> np.ndarray:
    signal.reference, signal.target = signal.samples, np.zeros_like(signal.samples)
    return signal.target
