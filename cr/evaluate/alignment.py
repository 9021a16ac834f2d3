"""Lining up a system's output with its reference, both at 16 kHz.

Most output is aligned already, and rooms, codecs and resynthesis put peaks in a cross-correlation that are no delay. So
audio is moved only if it clearly fits somewhere else, and clearly does not fit where it is.
"""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from cr.dsp.delay import estimate_delay, whitened_correlation
from cr.evaluate.mel import HOP, mel_power
from cr.evaluate.signal_metrics import RATE, comparable

MOST_DELAY, MOST_SURPLUS, MOST_LOST, ALWAYS_TOLERATED = RATE, RATE, RATE // 2, 512  # samples
MOST_LOST_SHARE = 0.25
LEAST_DELAY = 16  # samples; less is the phase of a filter or a codec
ONSET_DOUBT = 2  # frames by which a room or resynthesis may move the onsets
ONSET_MATCH, WAVEFORM_MATCH = 0.3, 0.3  # correlations above which a peak is believed
ONSET_LEAD, WAVEFORM_LEAD = 2, 3  # times by which it must exceed the fit of the unmoved audio
LONE_PEAK = 1.5  # times by which a faint peak must exceed all those that are far from it
LEAST_FRAMES = 50  # in fewer, onsets match by chance


def _onsets(samples: np.ndarray) -> np.ndarray:
    """(frames, bands) changes of level over 20 ms, with a norm of 1."""
    power = mel_power(samples, 400, 24)
    levels = np.log(power + 1e-2 * power.mean(0) + 1e-5 * power.mean() + 1e-20)
    changes = np.pad(levels[2:] - levels[:-2], ((1, 1), (0, 0)))
    return changes / (np.linalg.norm(changes) + 1e-20)


def _onset_delay(signal: np.ndarray, reference: np.ndarray) -> int:
    """In samples, to the nearest frame. It needs no likeness of waveforms, but cannot tell a short delay from none."""
    late, early = _onsets(signal), _onsets(reference)
    size = scipy.fft.next_fast_len(len(late) + len(early), real=True)
    fit = scipy.fft.irfft((scipy.fft.rfft(late, size, 0) * scipy.fft.rfft(early, size, 0).conj()).sum(1), size)
    best, unmoved = int(fit.argmax()), fit[np.arange(-ONSET_DOUBT // 2, ONSET_DOUBT // 2 + 1)].max()
    lag = best if best < len(late) else best - size
    clear = min(len(late), len(early)) >= LEAST_FRAMES and fit[best] > max(ONSET_MATCH, ONSET_LEAD * unmoved)
    return lag * HOP if clear and abs(lag) > ONSET_DOUBT else 0


def _holds_throughout(signal: np.ndarray, reference: np.ndarray, lag: int) -> bool:
    """Whether the first and the last third of the speech have this delay, and not only one piece that was joined in."""
    reference, signal = Alignment(lag, len(signal), len(reference)).overlap(reference, signal)
    energy = np.cumsum(np.square(reference, dtype=np.float64))
    first, last = np.searchsorted(energy, [energy[-1] / 3, 2 * energy[-1] / 3])
    parts = slice(first + 1), slice(last, None)
    return all(abs(estimate_delay(signal[part], reference[part], RATE)) < LEAST_DELAY // 2 for part in parts)


def find_delay(signal: np.ndarray, reference: np.ndarray) -> int:
    """Samples by which `signal` lags, or 0 in case of doubt."""
    if not comparable(signal, reference):
        return 0
    fit = np.abs(whitened_correlation(signal, reference, RATE, 1))
    lags = np.arange(1 - len(reference), len(signal))
    fit = fit[lags]
    unmoved, best = fit[np.abs(lags) < LEAST_DELAY // 2].max(), fit.argmax()

    def lone(lag: int, height: float) -> bool:
        return bool(height > LONE_PEAK * fit[np.abs(lags - lag) > ONSET_DOUBT * HOP].max(initial=0))

    lag = int(lags[best])
    if abs(lag) >= LEAST_DELAY and fit[best] > WAVEFORM_LEAD * unmoved:
        strong = fit[best] > WAVEFORM_MATCH
        if abs(lag) > ONSET_DOUBT * HOP and (strong or lone(lag, fit[best])):
            return lag
        if strong and _holds_throughout(signal, reference, lag):
            return lag
    if lone(0, unmoved) or not (rough := _onset_delay(signal, reference)):
        return 0
    near = np.abs(lags - rough) <= HOP
    return int(lags[near][fit[near].argmax()])


@dataclass(frozen=True)
class Alignment:
    """A signal of `length` samples, which comes `delay` samples later than a reference of `reference_length`."""

    delay: int
    length: int
    reference_length: int

    @property
    def obstacle(self) -> str | None:
        """Why the two cannot be compared, if they are too far apart."""
        lengths = f"lasts {self.length / RATE:.2f} s and its reference {self.reference_length / RATE:.2f} s"
        surplus = self.length - self.delay - self.reference_length
        lost = max(-self.delay, 0) + max(-surplus, 0)
        most_lost = max(ALWAYS_TOLERATED, min(MOST_LOST, MOST_LOST_SHARE * self.reference_length))
        if abs(self.delay) > MOST_DELAY:
            way = "late" if self.delay > 0 else "early"
            return f"is {abs(self.delay) / RATE:.2f} s {way}, and at most {MOST_DELAY / RATE:g} s is corrected"
        if lost > most_lost:
            return f"{lengths}, of which it lacks {lost / RATE:.2f} s, and at most {most_lost / RATE:.2f} s may lack"
        if surplus > MOST_SURPLUS:
            return f"{lengths}, and at most {MOST_SURPLUS / RATE:g} s is cut from its end"
        return None

    def overlap(self, reference: np.ndarray, signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The stretch that both hold."""
        reference, signal = reference[max(-self.delay, 0) :], signal[max(self.delay, 0) :]
        return reference[: len(signal)], signal[: len(reference)]
