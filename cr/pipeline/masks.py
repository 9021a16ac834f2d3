"""Archives of masks: estimated, ideal, and applied. A mask is a (frames, bins) gain on magnitudes."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from cr.abys.spectrum import spreading
from cr.dsp.framing import Framing
from cr.dsp.masks import ideal_binary_mask, ideal_ratio_mask
from cr.dsp.stft import istft, power, stft
from cr.errors import CrError
from cr.io.archive import ArchiveWriter, read_archive
from cr.io.audio import write_audio
from cr.io.datadir import DataDir, write_data_dir
from cr.io.failures import Failures, name_some
from cr.io.mixtures import Mixtures
from cr.io.progress import progress
from cr.io.restored import restored_dir, restored_path
from cr.systems.baselines.system import MaskSystem
from cr.systems.interface import System
from cr.systems.twin.system import TwinSystem

IDEAL_MASKS = {"binary": ideal_binary_mask, "ratio": ideal_ratio_mask}

Estimator = Callable[[np.ndarray], list[np.ndarray]]  # from (samples,) to a (frames, bins) mask, and any doubts


def _masker(system: System) -> Estimator:
    if isinstance(system, MaskSystem):
        return lambda samples: [system.mask(samples)]
    if (speech_mask := system.speech_mask) is None:
        raise CrError(f"{system.part.path.parent}: gives no masks; use the base, a talker's model or a `mask` model")
    return lambda samples: [speech_mask(samples, False)]


def _doubter(system: System) -> Estimator:
    """A doubt is the error in nats that the network expects in its estimate of the speech's log power."""
    if not isinstance(system, TwinSystem):
        raise CrError(f"{system.part.path.parent}: gives no doubts; use the base or a talker's model")

    def estimate(samples: np.ndarray) -> list[np.ndarray]:
        analysis = system.sides.analyse(samples)
        return [analysis.mask, analysis.doubt @ spreading(system.config)]

    return estimate


def estimate_masks(system: System, data: DataDir, masks: ArchiveWriter, doubts: ArchiveWriter | None = None) -> None:
    writers, estimate = ([masks, doubts], _doubter(system)) if doubts else ([masks], _masker(system))
    with masks, doubts or nullcontext(), Failures() as failures:
        for utterance in progress(data.ids, "masks"):
            with failures.guard(utterance):
                samples = data.audio(utterance, system.framing.rate)[0]
                made = estimate(samples) if system.framing.count(len(samples)) else [np.zeros((0, 0))] * len(writers)
                for writer, matrix in zip(writers, made, strict=True):
                    writer.write(utterance, matrix)


def write_ideal_masks(
    mixtures: Mixtures, kind: str, reverberant: bool, framing: Framing, writer: ArchiveWriter
) -> None:
    """One (frames, bins) mask for each utterance.

    The noise is the mixture less the speech. A room turns the speech's phase, so that subtracting waveforms would find
    noise everywhere: for `reverberant` mixtures, it is the power in excess of the speech's.
    """
    with writer, Failures() as failures:
        for key in mixtures.noisy.ids:
            with failures.guard(key):
                mixture, speech = mixtures.audio(key, framing.rate)
                wanted = power(stft(speech, framing))
                if reverberant:
                    noise = np.maximum(power(stft(mixture, framing)) - wanted, 0)
                else:
                    noise = power(stft(mixture - speech, framing))
                writer.write(key, IDEAL_MASKS[kind](wanted, noise))


def apply_masks(data: DataDir, masks: str, framing: Framing, out: Path) -> None:
    """Make `out` the data directory of the masked audio. The rspecifier `masks` may hold other utterances too."""
    wavs = {}
    with Failures() as failures, restored_dir(data, out, "masks") as (new, tables):
        for key, mask in progress(read_archive(masks), "masking"):
            if key not in data.utt2spk:
                continue
            with failures.guard(key):
                samples = data.audio(key, framing.rate)[0]
                if len(spectra := stft(samples, framing)):
                    if mask.shape != spectra.shape or not np.isfinite(mask).all():
                        raise CrError(f"{masks}: {key} is not {spectra.shape} numbers, as its framing needs")
                    samples = istft(spectra * mask, framing, len(samples))
                write_audio(path := restored_path(out, key), samples / np.abs(samples).max(initial=1), framing.rate)
                wavs[key] = path
        if missing := [key for key in data.ids if key not in wavs and key not in failures.causes]:
            failures.causes |= dict.fromkeys(missing, f"{masks}: has no mask for {name_some(missing)}")
        if not wavs:
            failures.raise_any()
        write_data_dir(new, wavs, data.utt2spk, data.text, tables)
