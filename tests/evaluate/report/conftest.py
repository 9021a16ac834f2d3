"""A made-up experiment. Its scores exercise the report and are results of nothing."""

import numpy as np
import pytest
from click.testing import CliRunner

from cr.cli import main
from cr.evaluate.summary import Column, Scores, Utterance
from cr.evaluate.tables import COLUMNS
from cr.io.archive import ArchiveWriter
from cr.io.audio import write_audio
from cr.io.datadir import wav_path, write_data_dir

ODD = "../<i>$(x)"
IDS = [ODD, *(f"u{number:02}" for number in range(1, 30))]
TEXT = "please call Stella now"
OWN = {f"own{number}": Column(f"Own_measure%{number} dB", 2) for number in range(4)}
METRICS = [name for name in COLUMNS if name not in ("words", "keywords")] + list(OWN)
QUALITY = {"input": 0, "twin": 1, "a|b": -0.5, "DeepFilterNet3": 0.99, "clean": 2}
# What was heard, and its word errors, where that is not TEXT. The input has one error everywhere.
HEARD = {
    ("twin", "u07"): ("", 4),
    ("twin", "u08"): ("Please, fall Stella... now, then.", 2),
    ("twin", "u09"): ("=please call Stella </script><b>", 1),
}


def scores_of(system):
    rng, rows = np.random.default_rng(list(system.encode())), {}
    for number, key in enumerate(IDS):
        heard, errors = HEARD.get((system, key), ("Please call now.", 1) if QUALITY[system] <= 0 else (TEXT, 0))
        values = {}
        for metric in METRICS:
            sign = -1 if (COLUMNS | OWN)[metric].lower_is_better else 1
            values[metric] = 12 + number % 3 + sign * QUALITY[system] + rng.normal(0, 0.3)
        row = Utterance(key, None if system == "clean" else 6.0 * (number // 15) - 6, TEXT, heard)
        row.scores, row.weights = values | {"wer": 25.0 * errors}, {"wer": 4}
        row.packs = {"ovrl": IDS[number // 3 * 3]}
        if system == "a|b":
            row.delay_ms, row.excess_ms = 10.0 * (number % 3), -64.0
        rows[key] = row
    rows[ODD].text = "<b>go</b>"
    return Scores.summarise(rows, METRICS, "a recogniser, language en", "a machine", len(rows), OWN)


@pytest.fixture(scope="session")
def make_experiment(voice):
    """Fills a folder with data/ and exp/, in which twin searches and two other systems do not."""

    sound = voice(0, 0.25)

    def make(root):
        rng, decode = np.random.default_rng(0), "decode_my_test_rev_noise"
        restored = [root / "exp" / system / decode for system in QUALITY if system not in ("input", "clean")]
        for folder in (root / "data/my_test", root / "data/my_test_rev_noise", *restored):
            wavs = {key: wav_path(folder / "wav", key) for key in IDS}
            for key, wav in wavs.items():
                write_audio(wav, sound * (key != ODD), 16000)
            write_data_dir(folder, wavs)
        for system in QUALITY:
            folder = root / "exp" / system / ("decode_my_test_clean" if system == "clean" else decode)
            scores_of(system).save(folder / "scores.json")
        path = (rng.integers(200_000, size=(9, 1)) + np.arange(10)).ravel().astype(np.int32)
        units = np.hstack([path[:, None] + np.arange(-3, 4), rng.integers(200_000, size=(90, 25))])
        for name, array in {"path": path, "units": units * 1.0, "affinity": -np.sort(rng.random(units.shape))}.items():
            with ArchiveWriter.to_files(restored[0] / f"{name}.ark", restored[0] / f"{name}.scp") as writer:
                for key in IDS:
                    writer.write(key, array)
        return lambda *more: CliRunner().invoke(main, ["report", f"{root}/exp", "--data", f"{root}/data", *more])

    return make


@pytest.fixture
def report(make_experiment, tmp_path):
    """Runs `cr report`, with no players unless they are asked for."""
    run = make_experiment(tmp_path)
    return lambda *more: run("--examples", "0", *more)
