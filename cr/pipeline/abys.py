"""Analysis-by-synthesis over a data set."""

import itertools
import logging
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from cr.abys.audio import resynthesise
from cr.abys.options import AbysOptions
from cr.abys.prior import Prior
from cr.abys.repair import Repairer
from cr.abys.spectrum import Observation, fit_doubt, fit_mask
from cr.asr.formats.kaldi_gmm import read_kaldi_frontend, read_kaldi_model
from cr.asr.formats.lattice import read_lattices
from cr.asr.lattice import Lattice
from cr.asr.recogniser import MFCC, builtin_frontend
from cr.dsp.features import lifter, power_spectrum
from cr.dsp.framing import Framing
from cr.errors import CrError
from cr.io.archive import ArchiveWriter, read_archive, read_entry, read_script
from cr.io.atomic import claim_dir
from cr.io.audio import write_audio
from cr.io.datadir import DataDir, wav_path, write_data_dir
from cr.io.failures import Failures
from cr.io.options import flag, parse_options, read_options
from cr.io.progress import progress
from cr.io.recogniser import RECOGNISER_FILE, load_recogniser
from cr.io.streams import parse_rspecifier, split_offset
from cr.io.text import write_lines, write_table
from cr.pipeline.features import read_mfcc_options

log = logging.getLogger(__name__)

MAX_SECONDS = 120
KALDI_MODELS = ("final.alimdl", "final.mdl")  # the first is the one that needs no speaker transform


def load_prior(
    folder: Path, mfcc_config: Path | None = None, lattices: str | None = None
) -> tuple[Prior, dict[str, Callable[[], Lattice]] | None]:
    """The recogniser that `cr align` left in a folder; or else the Kaldi model there, with its lattices."""
    if (folder / RECOGNISER_FILE).exists():
        if mfcc_config or lattices:
            raise CrError(f"{folder}: holds a built-in recogniser, which takes neither --mfcc-config nor --lattices")
        recogniser = load_recogniser(folder / RECOGNISER_FILE)
        return Prior(MFCC, builtin_frontend(recogniser.per_speaker), recogniser.gmm, recogniser.graph), None
    path = next((folder / name for name in KALDI_MODELS if (folder / name).exists()), None)
    if path is None:
        raise CrError(f"{folder}: holds neither {RECOGNISER_FILE}, which `cr align` writes, nor Kaldi's final.mdl")
    if mfcc_config is None:
        raise CrError(f"{folder}: a Kaldi model needs --mfcc-config, the options that its features were made with")
    features, model = read_mfcc_options(mfcc_config), read_kaldi_model(path)
    if features.use_energy:
        raise CrError(f"{mfcc_config}: needs --use-energy=false, since a spectrum cannot be rebuilt without C0")
    frontend = read_kaldi_frontend(folder, features.num_ceps, model.gmm.means.shape[2])
    found = read_lattices(lattices, model.transition_pdfs) if lattices else ()
    return Prior(features, frontend, model.gmm), {key: partial(Lattice, arcs) for key, arcs in found}


def layered_options(paths: Sequence[Path], values: Mapping[str, str]) -> AbysOptions:
    """The defaults, changed by each file in turn and then by `values`."""
    merged: dict[str, str] = {}
    for path in paths:
        merged |= read_options(path)
        parse_options(AbysOptions, merged, path)  # so that a bad value is blamed on its own file
    return parse_options(AbysOptions, {**merged, **values}, "options")


class ArrayTable:
    """Random access to some utterances' arrays. An archive, unlike an scp file, is held in memory."""

    def __init__(self, rspecifier: str, ids: Collection[str]) -> None:
        options, self._name = parse_rspecifier(rspecifier)
        self._locations = read_script(self._name) if "scp" in options else {}
        self._arrays = {} if "scp" in options else {key: a for key, a in read_archive(rspecifier) if key in ids}
        self.files = {Path(self._name), *(split_offset(location)[0] for location in self._locations.values())}

    def __getitem__(self, key: str) -> np.ndarray:
        if key not in self._arrays and key not in self._locations:
            raise CrError(f"{self._name}: has no entry for {key}")
        return self._arrays[key] if key in self._arrays else read_entry(self._locations[key])


@dataclass(frozen=True)
class Task:
    """Noisy audio and all that is known of it. With no masks, everything is trusted."""

    prior: Prior
    data: DataDir
    masks: ArrayTable | None = None
    mask_framing: Framing = field(default_factory=Framing)
    lattices: Mapping[str, Callable[[], Lattice]] | None = None
    start: ArrayTable | None = None
    doubts: ArrayTable | None = None

    def observe(self, key: str) -> tuple[np.ndarray, Observation]:
        features = self.prior.features
        samples, rate = self.data.audio(key, features.framing.rate)
        if len(samples) > MAX_SECONDS * rate or not features.framing.count(len(samples)):
            raise CrError(f"it lasts {len(samples) / rate:.2f} s, and must last from one frame to {MAX_SECONDS} s")
        spectrum = power_spectrum(samples, features)
        if self.masks is None:
            return samples, Observation(spectrum, np.ones_like(spectrum))
        layout = self.mask_framing, len(samples), features
        doubt = fit_doubt(self.doubts[key], *layout) if self.doubts else None
        return samples, Observation(spectrum, fit_mask(self.masks[key], *layout), doubt)

    def repairs(
        self, options: AbysOptions, failures: Failures, observe: Callable[[str], tuple[np.ndarray, Observation]]
    ) -> Iterator[tuple[str, np.ndarray, Observation, np.ndarray]]:
        """Each utterance's id, samples, observation and repaired MFCCs."""
        repairer, first = Repairer(self.prior, options), {}
        if options.iterations and self.lattices == {}:
            raise CrError("a Kaldi model needs --lattices; with --iterations=0 this writes the features to decode")
        for key in self.data.ids if self.prior.frontend.per_speaker and options.iterations else ():
            with failures.guard(key):
                first[key] = repairer.initial(observe(key)[1], self.start[key] if self.start else None)
        statistics = self.prior.frontend.others([*first.values()], [self.data.utt2spk[key] for key in first])
        others = dict(zip(first, statistics, strict=True))
        for key in progress([key for key in self.data.ids if key not in failures.causes], "abys"):
            with failures.guard(key):
                samples, observation = observe(key)
                if self.lattices and key not in self.lattices:
                    raise CrError("it has no lattice")
                lattice = self.lattices[key]() if self.lattices else None
                start = self.start[key] if self.start else None
                mfcc = repairer.repair(observation, others.get(key, 0.0), lattice, start)
            if key not in failures.causes:
                yield key, samples, observation, mfcc

    def transcribe(self, mfccs: Mapping[str, np.ndarray], options: AbysOptions) -> dict[str, str]:
        decoder, speakers = self.prior.widened(options.decoder_widening), [self.data.utt2spk[key] for key in mfccs]
        return dict(zip(mfccs, decoder.transcribe([*mfccs.values()], speakers, options.acoustic_scale), strict=True))


@threadpool_limits.wrap(limits=1)  # the matrices are too small to share out
def abys(
    task: Task,
    options: AbysOptions,
    feats: ArchiveWriter,
    text: Path | None = None,
    masks: ArchiveWriter | None = None,
    audio_dir: Path | None = None,
) -> None:
    """Write repaired MFCCs and, if asked, their transcripts, re-estimated masks and a data directory of audio."""
    features, began = task.prior.features, time.process_time()
    if text and task.prior.graph is None:
        raise CrError(f"{text}: only the built-in recogniser transcribes; decode the features with Kaldi")
    if audio_dir:
        task.data.refuse_overwriting(audio_dir)
        claim_dir(audio_dir)
    mfccs, wavs, seconds = {}, {}, 0.0
    with ExitStack() as stack:
        for writer in filter(None, (feats, masks)):
            stack.enter_context(writer)
        failures = stack.enter_context(Failures())
        for key, samples, observation, mfcc in task.repairs(options, failures, task.observe):
            feats.write(key, mfcc)
            mfccs[key], cepstra = mfcc, mfcc / lifter(features)
            seconds += len(samples) / features.framing.rate
            if masks:
                masks.write(key, observation.reestimate(cepstra, features, options))
            if audio_dir:
                wavs[key] = wav_path(audio_dir / "wav", key)
                write_audio(
                    wavs[key], resynthesise(samples, observation.mask, cepstra, features), features.framing.rate
                )
        if text:
            write_table(text, task.transcribe(mfccs, options))
        if audio_dir:
            write_data_dir(audio_dir, wavs, task.data.utt2spk, task.data.text)
        log.info("%.1f s of audio took %.1f s of CPU time", seconds, time.process_time() - began)


@threadpool_limits.wrap(limits=1)
def write_loglikes(prior: Prior, data: DataDir, feats: str, writer: ArchiveWriter) -> None:
    """Score the raw MFCCs of the rspecifier `feats` against every pdf. `data` says who speaks."""
    mfccs = dict(read_archive(feats))
    for key, mfcc in mfccs.items():
        if key not in data.utt2spk:
            raise CrError(f"{feats}: {key} is not an utterance of {data.path}")
        if mfcc.shape[1:] != (prior.features.num_ceps,) or not len(mfcc) or not np.isfinite(mfcc).all():
            raise CrError(f"{feats}: {key} is not frames of {prior.features.num_ceps} finite MFCCs")
    features = prior.frontend.apply_all([*mfccs.values()], [data.utt2spk[key] for key in mfccs])
    with writer:
        for key, values in zip(mfccs, features, strict=True):
            writer.write(key, prior.model.loglikes(values))


@threadpool_limits.wrap(limits=1)
def tune(task: Task, configs: Sequence[Path], choices: Mapping[str, Sequence[str]], out: Path) -> None:
    """Try every combination of option values, and write the one with the fewest word errors as an option file."""
    from cr.pipeline.abys_report import word_errors

    trials = [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]
    settings = [layered_options(configs, trial) for trial in trials]
    if task.prior.graph is None or not task.data.text:
        raise CrError(f"{task.data.path}: tuning needs a `text` file here, and the built-in recogniser")
    observe, counts, lines = cache(task.observe), [], []
    for trial, options in zip(trials, settings, strict=True):
        with Failures() as failures:
            mfccs = {key: mfcc for key, _, _, mfcc in task.repairs(options, failures, observe)}
        counts.append(sum(word_errors(task.data.text, task.transcribe(mfccs, options), task.data.path).values()))
        lines.append([f"{flag(name)}={value}" for name, value in trial.items()])
        log.info("%s: %d word errors", " ".join(lines[-1]), counts[-1])
    notes = [f"# {count} word errors: {' '.join(line)}" for count, line in zip(counts, lines, strict=True)]
    write_lines(out, notes + lines[int(np.argmin(counts))])
