import re
from pathlib import Path

import numpy as np

from cr.search.dictionary import Dictionary


def resident_kb(path):
    mapping = Path("/proc/self/smaps").read_text().partition(str(path))[2]
    return int(re.search(r"Rss: +(\d+)", mapping)[1])


def test_released_audio_takes_no_memory_and_reads_the_same(tmp_path):
    audio = np.random.default_rng(0).integers(-9999, 9999, 1 << 20, np.int16)
    np.save(path := tmp_path / "audio.npy", audio)
    mapped, held = (Dictionary(samples, *[None] * 6) for samples in (np.asarray(np.load(path, "r")), audio.copy()))
    assert mapped.audio.sum() == audio.sum() and resident_kb(path) >= 2048
    for dictionary in (mapped, held):
        dictionary.release_audio()
    assert resident_kb(path) == 0
    assert np.array_equal(mapped.audio, audio) and np.array_equal(held.audio, audio)
