"""The results of analysis-by-synthesis: word errors, distances from the clean speech, and a picture."""

from collections.abc import Mapping
from pathlib import Path

import jiwer
import numpy as np
import scipy.stats

from cr.abys.picture import before_and_after
from cr.abys.spectrum import itakura_saito, synthesise
from cr.asr.recogniser import MFCC
from cr.dsp.features import dct_matrix, lifter, mel_filters, power_spectrum
from cr.errors import CrError
from cr.evaluate.tables import Table, markdown_table
from cr.io.archive import open_archive
from cr.io.atomic import atomic_file
from cr.io.failures import name_some
from cr.io.mixtures import Mixtures
from cr.io.options import flag, read_options
from cr.io.text import read_table, write_lines

MASKS = {"estimated": "base", "own": "talker's own", "oracle": "oracle"}
METHODS = {
    "direct": "direct masking",
    "control": "direct masking, widened recogniser",
    "published": "A-by-S as published, mel axis",
    "linear": "A-by-S as published, linear axis",
    "gmm": "A-by-S, GMM alone",
    "abys": "A-by-S, guided by the network",
    "undoubting": "the same, without doubts",
    "concat": "guided, from the restored audio",
    "network": "direct masking, network as recogniser",
    "gradient": "A-by-S, network as prior and recogniser",
}
BASELINES = {"direct": "direct", "control": "widened"}
OTHER_RECOGNISERS = ("_control", "_network")  # these decode the features of direct masking
SYSTEMS = {"clean": ("none", "clean speech"), "noisy": ("none", "noisy speech")} | {
    f"{mask}_{method}": (source, label) for mask, source in MASKS.items() for method, label in METHODS.items()
}
RESAMPLES = 10_000


def word_errors(text: Mapping[str, str], heard: Mapping[str, str], source: Path) -> dict[str, int]:
    """The substitutions, deletions and insertions in each utterance of `text`."""
    if missing := sorted(text.keys() - heard.keys()):
        raise CrError(f"{source}: has no hypothesis for {name_some(missing)}")
    counts = {key: jiwer.process_words(words, heard[key]) for key, words in text.items()}
    return {key: count.substitutions + count.deletions + count.insertions for key, count in counts.items()}


def relative_gain(before: np.ndarray, after: np.ndarray) -> tuple[float, float, float]:
    """The percentage of errors saved and its 95% paired bootstrap interval, from (sentences,) counts of errors."""

    def gain(before: np.ndarray, after: np.ndarray, axis: int = 0) -> np.ndarray:
        return 100 * (before - after).sum(axis) / np.maximum(before.sum(axis), 1)

    if len(before) < 2:
        return float(gain(before, after)), np.nan, np.nan
    settings = {"n_resamples": RESAMPLES, "paired": True, "method": "percentile", "rng": np.random.default_rng(0)}
    low, high = scipy.stats.bootstrap((before, after), gain, **settings).confidence_interval
    return float(gain(before, after)), low, high


def _error_table(errors: Mapping[str, Mapping[str, int]], mixtures: Mixtures) -> Table:
    text, snrs = mixtures.noisy.text or {}, mixtures.noisy.table("utt2snr") or {}
    groups = {f"{snr} dB": [key for key in text if snrs.get(key) == snr] for snr in sorted({*snrs.values()}, key=float)}
    groups["all"] = list(text)
    sentences = np.unique([mixtures.origins[key] for key in text], return_inverse=True)[1]
    totals = {name: np.bincount(sentences, [counts[key] for key in text]) for name, counts in errors.items()}
    rows = []
    for name, counts in errors.items():
        rates = [sum(counts[k] for k in keys) / sum(len(text[k].split()) for k in keys) for keys in groups.values()]
        mask, _, method = name.partition("_")
        saved = [
            "{:.1f} ({:.1f} to {:.1f})".format(*relative_gain(totals[f"{mask}_{baseline}"], totals[name]))
            if f"{mask}_{baseline}" in totals and method not in ("direct", baseline)
            else ""
            for baseline in BASELINES
        ]
        rows.append([*SYSTEMS[name], *(f"{100 * rate:.2f}" for rate in rates), *saved])
    return Table(["mask", "method", *groups, *(f"% fewer errors than {name}" for name in BASELINES.values())], rows, 2)


def _features(folder: Path, name: str, mixtures: Mixtures) -> dict[str, np.ndarray]:
    archive = open_archive(folder / name / "feats.scp")
    return {key: archive[mixtures.origins[key] if name == "clean" else key] for key in mixtures.noisy.ids}


def _distance_table(mfccs: Mapping[str, Mapping[str, np.ndarray]], mixtures: Mixtures) -> Table:
    distances: dict[str, list[list[float]]] = {name: [] for name in mfccs}
    filters, rate = mel_filters(MFCC), MFCC.framing.rate
    for key in mixtures.noisy.ids:
        mixed = power_spectrum(mixtures.audio(key, rate)[1], MFCC)
        for name, rows in distances.items():
            speech = (
                power_spectrum(mixtures.clean.audio(mixtures.origins[key], rate)[0], MFCC) if name == "clean" else mixed
            )
            cepstra = mfccs[name][key] / lifter(MFCC)
            pairs = (speech, synthesise(cepstra, MFCC)), (speech @ filters, np.exp(cepstra @ dct_matrix(MFCC).T))
            rows.append([itakura_saito(*pair)[0].mean() for pair in pairs])
    figures = {name: [*np.mean(rows, 0), *np.median(rows, 0)] for name, rows in distances.items()}
    header = ["mask", "method", "linear, mean", "mel, mean", "linear, median", "mel, median"]
    return Table(header, [[*SYSTEMS[name], *(f"{value:.2f}" for value in row)] for name, row in figures.items()], 2)


def _picture(mfccs: Mapping[str, Mapping[str, np.ndarray]], key: str, path: Path) -> None:
    titles = {"clean": "clean", "noisy": f"noisy: {key}"}
    titles |= {
        f"{m}_{name}": f"{MASKS[m]} mask, {label}"
        for m in ("estimated", "oracle")
        for name, label in [("direct", "direct"), ("abys", "A-by-S")]
    }
    with atomic_file(path) as temporary:
        temporary.write_bytes(
            before_and_after({t: mfccs[name][key] for name, t in titles.items() if name in mfccs}, MFCC)
        )


def report(folder: Path, mixtures: Mixtures, command: str) -> Path:
    """Write RESULTS.md and before_after.png from the hyp.txt and feats.scp of each system's folder in `folder`."""
    names, text = [name for name in SYSTEMS if (folder / name / "hyp.txt").exists()], mixtures.noisy.text
    if not names or not text:
        raise CrError(f"{folder}: a report needs hypotheses such as noisy/hyp.txt here, and {mixtures.noisy.path}/text")
    errors = {}
    for name in names:
        heard = read_table(folder / name / "hyp.txt")
        if name == "clean":
            heard = {key: heard[origin] for key, origin in mixtures.origins.items() if origin in heard}
        errors[name] = word_errors(text, heard, folder / name / "hyp.txt")
    mfccs = {name: _features(folder, name, mixtures) for name in names if not name.endswith(OTHER_RECOGNISERS)}
    snrs = mixtures.noisy.table("utt2snr") or {}
    _picture(mfccs, min(text, key=lambda key: abs(float(snrs.get(key, 0)))), folder / "before_after.png")
    tuned = [
        [path.stem, " ".join(f"{flag(name)}={value}" for name, value in read_options(path).items())]
        for path in sorted(folder.glob("tuned/*.conf"))
    ]
    paragraphs = [
        "# Analysis-by-synthesis results",
        f"Written by `{command}`, on {len(text)} mixtures of {len({*mixtures.origins.values()})} sentences.",
        "The talker is synthetic." * (mixtures.clean.path / "synthetic").exists(),
        "## Word error rate (%)",
        "Rows that name no recogniser share one GMM, trained on clean speech. In brackets are 95% paired\n"
        "bootstrap intervals, drawing each sentence together with all its mixtures.",
        markdown_table(_error_table(errors, mixtures)),
        "## Itakura-Saito divergence from the clean speech",
        "Per time-frequency cell, from the clean power spectrum to the one synthesised from each system's MFCCs,\n"
        "on each axis: the mean and the median over mixtures.",
        markdown_table(_distance_table(mfccs, mixtures)),
        *(["## Settings chosen on devel", markdown_table(Table(["system", "settings"], tuned, 2))] if tuned else []),
    ]
    write_lines(folder / "RESULTS.md", "\n\n".join(filter(None, paragraphs)).splitlines())
    return folder / "RESULTS.md"
