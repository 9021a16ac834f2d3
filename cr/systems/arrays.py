"""Checking the audio that a Python caller gives."""

from typing import Any

import numpy as np

from cr.dsp.channels import MOST_CHANNELS
from cr.errors import CrError

RATES = range(2000, 384_001)
CHANNELS = range(1, MOST_CHANNELS + 1)


def as_rate(rate: Any) -> int:
    try:
        if float(rate) == int(rate) and int(rate) in RATES:
            return int(rate)
    except TypeError, ValueError, OverflowError:
        pass
    raise CrError(f"a sample rate of {rate!r} Hz is not a whole number between {RATES[0]} and {RATES[-1]}")


def is_batch(samples: Any) -> bool:
    """Whether this is a list of arrays or tensors. A list of numbers, or of lists, is one recording."""
    return isinstance(samples, list | tuple) and bool(samples) and all(getattr(item, "ndim", 0) for item in samples)


def as_recording(samples: Any) -> np.ndarray:
    """(samples,) or (samples, channels) float32, from an array or a tensor with channels on either axis.

    Where both axes are short enough to be the channels, a tensor has them first, as torchaudio does, and an array has
    them last, as soundfile does.
    """
    is_tensor = hasattr(samples, "detach")  # PyTorch need not be installed
    try:
        if is_tensor:
            samples = (samples.float() if samples.is_floating_point() else samples).numpy(force=True)
        audio = np.asarray(samples)
    except (TypeError, ValueError, RuntimeError) as error:
        raise CrError("expected an array or a tensor of samples, or a list of arrays or tensors") from error
    axes = [axis for axis in ((0, 1) if is_tensor else (1, 0)) if audio.ndim == 2 and audio.shape[axis] in CHANNELS]
    if audio.dtype.kind not in "fi" or not (audio.ndim == 1 or axes):
        raise CrError(
            "expected floats or signed integers shaped (samples,), (samples, channels) or (channels, samples), "
            f"with at most {CHANNELS[-1]} channels, not {audio.dtype} {audio.shape}"
        )
    if audio.dtype.kind == "i":
        audio = audio / -float(np.iinfo(audio.dtype).min)
    if not float(np.abs(audio).max(initial=0)) <= 1e6:
        raise CrError("the samples hold NaN, infinity or values far past full scale")
    return np.ascontiguousarray(np.moveaxis(audio, axes[0], 1) if axes else audio, np.float32)
