"""What restoration makes of the network's doubts: who speaks, how much of each source to use, and how sure it is."""

import numpy as np

from cr.dsp.features import mel_filters
from cr.dsp.level import smooth
from cr.dsp.stft import power
from cr.synthesis.decisions import decide
from cr.systems.twin.evidence import Evidence
from cr.systems.twin.options import TwinOptions

VOICE_SPAN = 2.0  # seconds over which a voice is judged
VOICE_MARGIN = 0.085  # how far under the talker's usual `familiarity` a stranger's begins
CLEAN = -0.9  # the logit above which speech is undamaged; it is under 0 because little of the training speech is
PURE = 24.0  # dB; the filter removes this little even from studio speech
NARROW = 7000  # Hz; the network's own verdict on an input that ends below this is always that it is damaged
MOST_INPUT = 0.27  # the amplitude of the input that is added back in heavy noise at --polish=0
HOLE = 0.22  # the share of its possible power under which a frame is filled with the input
DOUBTS = 1.7  # the expected errors by which the possible power lies above the predicted
UNSURE_GAIN = 0.55  # on the amplitude of units that nothing favours
CONFIDENCE = (5.7, -3.16, -1.21)  # its log odds: a constant, and weights on the uncertainty over 3 s and over 0.2 s


def _ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return ((values - low) / (high - low)).clip(0, 1)


def familiarity(evidence: Evidence, likeness: np.ndarray, voices: np.ndarray) -> np.ndarray:
    """(frames,) how like the enrolled talkers the speech is, by its best units and by its voice.

    `likeness` is the cosine of each frame's best key, and `voices` is (talkers, size). Damage lowers both, so the
    network's uncertainty makes up for it.
    """
    voice = smooth(evidence.analysis.activity[:, None] * evidence.analysis.voice, VOICE_SPAN, evidence.framing)
    cosine = (voice @ voices.T / np.linalg.norm(voices, axis=1)).max(1) / (np.linalg.norm(voice, axis=1) + 1e-9)
    fit = evidence.where_spoken(likeness, VOICE_SPAN)
    return fit + 0.18 * cosine + 0.13 * evidence.uncertainty(VOICE_SPAN)


def known_voice(evidence: Evidence, excess: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """(frames,) bool, from the `familiarity` less its usual value, and the trust in the decoded words.

    A network is only ever sure of its own talker's words. Pauses go with the speech on one side.
    """
    sure = _ramp(evidence.where_spoken(trust, VOICE_SPAN), 0.65, 0.9)
    support = np.clip(20 * (excess + VOICE_MARGIN + 0.12 * sure), -1, 1)
    return decide(support * np.minimum(evidence.analysis.activity, 1), evidence.framing)


def _near_speech(evidence: Evidence, seconds: float) -> np.ndarray:
    """(frames,) from 0 to 1."""
    return _ramp(smooth(np.maximum(evidence.analysis.activity - 0.1, 0), seconds, evidence.framing), 0.02, 0.1)


def purity(evidence: Evidence) -> float:
    """The `kept_decibels` of the speech in a recording, up to PURE."""
    return min(PURE, float(np.average(evidence.kept_decibels(), 0, evidence.analysis.activity)))


def undamaged(evidence: Evidence, least_purity: float) -> np.ndarray:
    """(frames,) bool. `least_purity` is that of the clean recordings in the dictionary.

    The network's verdict overlooks rumble, which many clean recordings have. So it counts for less where the filter
    removes more than it does from any of those. It needs less certainty where the filter removes next to nothing.
    """
    analysis = evidence.analysis
    if analysis.clean.max() <= CLEAN:
        return np.zeros(len(analysis.clean), bool)
    masked = np.maximum(evidence.masking(2) - 0.22, 0)
    kept = evidence.kept_decibels()
    removed, pure = _near_speech(evidence, 2) * _ramp(least_purity - kept, 1, 6), _ramp(kept, PURE, PURE + 2)
    return decide(analysis.clean[:, 0] - CLEAN - 5 * masked - 3 * removed + 0.5 * pure, evidence.framing)


def only_narrow(evidence: Evidence, width: float, trust: np.ndarray) -> np.ndarray:
    """(frames,) bool: where nothing is wrong with an input that ends at `width` Hz, but for the band that it lacks.

    The network does not tell such speech from a telephone codec's, so units that are favoured still take its place.
    """
    if width > NARROW:
        return np.zeros(len(trust), bool)
    doubt, lack = evidence.within(0.9 * width, 3)
    room = evidence.where_spoken(evidence.analysis.room[:, 0], 3)
    margins = 10 * (0.72 - doubt), 3 * (0.95 - lack), 30 * (0.08 - evidence.masking(3)), -room
    return decide(np.min([*margins, 10 * (0.05 - unit_bias(evidence, trust))], 0), evidence.framing)


def smeared(evidence: Evidence) -> np.ndarray:
    """(frames,) bool: where voiced speech gets new phases.

    Those always sound cleaner in a room, but they cost words where the input's own still tell something. So at the
    default polish they are for speech that is unsure without being masked, as after a room and a lossy codec.
    """
    analysis = evidence.analysis
    if analysis.room.max() <= 0:
        return np.zeros(len(analysis.room), bool)
    lost = evidence.uncertainty(3) - 0.45 * evidence.masking(3)
    least = np.interp(evidence.options.polish, [0, 0.25, 0.5, 1], [1.4, 0.92, 0.4, -2])
    return decide(np.minimum(analysis.room[:, 0], 8 * (lost - least)), evidence.framing)


def correctable(evidence: Evidence, smeared: np.ndarray) -> np.ndarray:
    """(frames,) from 0 to 1: how far to correct the filtered input. In noise, a correction also raises the noise."""
    return np.maximum(1 - _ramp(evidence.masking(2), 0.12, 0.25), smeared)


def unit_bias(evidence: Evidence, trust: np.ndarray) -> np.ndarray:
    """(frames,) what is added to the units' merit.

    Units sound cleaner than their errors suggest, but wrong ones say other words. So they are favoured where the
    (frames,) `trust` in the decoded words is high, and otherwise only as far as the polish asks.
    """
    usual = np.interp(evidence.options.polish, [0, 0.25, 0.5, 1], [-0.15, -0.08, 0, 0.45])
    if not (believed := trust > 0).any():
        return np.full(len(trust), usual, np.float32)
    sure = believed * _ramp(
        evidence.where_spoken(trust, 0.8) / (evidence.where_spoken(believed, 0.8) + 1e-6), 0.45, 0.7
    )
    masking, room = evidence.masking(1.5), evidence.where_spoken(evidence.analysis.room[:, 0], 3)
    dry_noise = _ramp(-room, 0, 1.5) * _ramp(masking, 0.12, 0.25)  # of which the filter leaves the true waveform
    damage = evidence.uncertainty(1.5) + 0.15 * masking * (1 - dry_noise) - 0.3 * dry_noise
    most = np.interp(damage, [0.4, 0.5, 0.59, 0.67, 0.8], [0, 0.2, 0.2, 0.6, 1.6])
    return np.maximum(usual, most * sure - 0.15).astype(np.float32)


def restraint(extent: np.ndarray, smeared: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(frames,) how far to correct the filtered input, within the `extent` that is `correctable`, and the units' gain.

    Units that no `bias` favours may be of the wrong sound, and serve only in bands that the input lacks. They cost
    fewer words if they are quieter there, and leave the rest of the spectrum alone.
    """
    favour = _ramp(bias, -0.08, 0.05)
    return np.maximum(favour * extent, smeared), UNSURE_GAIN + (1 - UNSURE_GAIN) * favour


def _caution(options: TwinOptions) -> float:
    """1 at no polish, falling to 0."""
    return max(0, 1 - options.polish / 0.6)


def spared(evidence: Evidence) -> np.ndarray:
    """(frames,) how much of the filter's work to undo. Faint noise cannot go without faint detail of the speech."""
    masked = _caution(evidence.options) * _ramp(evidence.masking(2), 0.1, 0.2)
    if not masked.any():
        return masked
    return 0.7 * masked * _ramp(evidence.kept_decibels(mel_filters(evidence.options).sum(1)), 19, 22.5)


def input_share(evidence: Evidence, restored: np.ndarray) -> np.ndarray:
    """(frames,) the amplitude of the input to add to the `restored` spectra.

    What a filter removes of masked speech costs words, so some is added around all speech in heavy noise. Where the
    network is unsure, more is added to a frame that has come out far quieter than its speech may well be.
    """
    analysis, framing = evidence.analysis, evidence.framing
    steady = MOST_INPUT * _near_speech(evidence, 0.8) * _ramp(evidence.masking(1.5), 0.5, 1.9) ** 1.5
    filters = mel_filters(evidence.options)
    hertz = filters.argmax(0) * framing.rate / framing.fft_size
    band = ((hertz > 300) & (hertz < 3400)).astype(np.float32)
    made, given = power(restored) @ (filters @ band), evidence.bands @ band
    lacking = np.maximum(HOLE * np.exp(analysis.mel + DOUBTS * analysis.doubt) @ band - made, 0)
    filling = np.sqrt(smooth(np.minimum(lacking / (given + 1e-9), 1), 0.06, framing))
    return _caution(evidence.options) * np.maximum(steady, filling * _ramp(evidence.uncertainty(1.5), 0.9, 1.15))


def confidence(evidence: Evidence) -> np.ndarray:
    """(frames,) the chance that the word at each frame is understood.

    The weights are a logistic regression on 3,128 words of two talkers' devel sentences under five kinds of damage,
    and on whether Whisper-base heard each of them after restoration.
    """
    constant, broad, narrow = CONFIDENCE
    odds = constant + broad * evidence.uncertainty(3) + narrow * evidence.uncertainty(0.2)
    return 0.5 + 0.5 * np.tanh(odds / 2)
