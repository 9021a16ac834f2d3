"""`cr enhance --separate`: a recording for each of a model's talkers, and who spoke when."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from cr.errors import CrError
from cr.io.audio import AudioWriter
from cr.io.datadir import DataDir, wav_path, write_data_dir
from cr.io.encoding import FORMATS
from cr.io.failures import Failures
from cr.io.progress import progress
from cr.io.restored import restored_dir, restored_path
from cr.io.rttm import lines_without, rttm_lines
from cr.io.text import write_lines
from cr.jobs.workers import parallel_map
from cr.systems.interface import System
from cr.systems.talkers import Turn

RTTM = "hyp.rttm"


def _separate(system: System, data: DataDir, utterance: str, outs: Mapping[str, Path], apart: bool) -> list[str]:
    """Write each talker's audio, and return the lines of the RTTM."""
    rate, depth, pieces = data.stream(utterance, apart)
    output_rate, turns = system.output_rate(rate), {talker: list[Turn]() for talker in outs}
    with ExitStack() as stack:
        writers = {talker: stack.enter_context(AudioWriter(out, output_rate, depth)) for talker, out in outs.items()}
        for block in system.separated(system.mono(pieces, rate), rate, output_rate, turns):
            for talker, samples in block.items():
                writers[talker].write(samples)
    return rttm_lines(utterance, turns)


def _into_files(system: System, data: DataDir, out: Path, apart: bool) -> None:
    outs = {name: wav_path(out.parent, f"{out.stem}-{name}").with_suffix(out.suffix) for name in system.talkers}
    for path in outs.values():
        data.refuse_overwriting(path)
    write_lines(out.with_suffix(".rttm"), _separate(system, data, data.ids[0], outs, apart))


def _into_folder(system: System, data: DataDir, out: Path, processes: int, apart: bool) -> None:
    ids = {utterance: {talker: f"{talker}-{utterance}" for talker in system.talkers} for utterance in data.ids}
    utt2spk = {key: talker for own in ids.values() for talker, key in own.items()}
    if len(utt2spk) < len(ids) * len(system.talkers):
        raise CrError(f"{data.path}: two outputs would have the same id, <talker>-<utterance>; rename the utterances")

    def work(utterance: str) -> list[str] | CrError:
        try:
            outs = {talker: restored_path(out, key) for talker, key in ids[utterance].items()}
            return _separate(system, data, utterance, outs, apart)
        except CrError as error:
            return error

    outputs, wavs = replace(data, ids=sorted(utt2spk)), dict[str, Path]()
    with Failures() as failures, restored_dir(outputs, out, f"{system.fingerprint}-separate") as (new, _):
        lines, outcomes = [], progress(parallel_map(work, data.ids, processes), "separating", len(ids))
        for utterance, turns in failures.successes(zip(data.ids, outcomes, strict=True)):
            lines += turns
            wavs |= {key: restored_path(out, key) for key in ids[utterance].values()}
        if not wavs:
            failures.raise_any()
        done = ids.keys() - failures.causes.keys()
        write_lines(new / RTTM, [*(lines_without(out / RTTM, done) if (out / RTTM).is_file() else ()), *lines])
        write_data_dir(new, wavs, utt2spk)


def separate(
    system: System, source: Path, out: Path, processes: int = 1, channel: int | None = None, mean: bool = False
) -> None:
    """`out` is a data directory, unless `source` is a file and `out` is named like one: then the files go beside it."""
    system.prepare_talkers()
    data = replace(DataDir.load(source), channel=channel)
    if source.is_dir() or out.suffix[1:].lower() not in FORMATS:
        _into_folder(system, data, out, processes, not mean)
    else:
        _into_files(system, data, out, not mean)
