import numpy as np
import pytest

from cr.evaluate.signal_metrics import set_level
from cr.io.audio import read_audio


@pytest.fixture(scope="session")
def voice():
    """Makes a speech-like signal at 16 kHz: bursts of harmonics on a gliding pitch."""

    def make(seed, seconds=1.5):
        rng = np.random.default_rng(seed)
        time = np.arange(int(seconds * 16000)) / 16000
        phase = 2 * np.pi * np.cumsum(rng.uniform(100, 160) + 20 * np.sin(5 * time)) / 16000
        harmonics = sum(np.sin(k * phase) * (1.1 + np.sin(rng.uniform(5, 25) * time)) / k for k in range(1, 35))
        return (0.1 * harmonics * np.sin(2 * np.pi * time) ** 2).astype(np.float32)

    return make


@pytest.fixture(scope="session")
def novel(voices):
    """Five sentences that a man reads, at 16 kHz and at the level of scoring."""
    return [set_level(read_audio(path)[0]) for path in sorted(voices[1].glob("*.wav"))]
