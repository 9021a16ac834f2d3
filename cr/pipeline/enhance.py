"""Restoring files and data directories, and writing what the chosen paths say."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cr.errors import CrError
from cr.io.archive import ArchiveWriter
from cr.io.audio import AudioWriter
from cr.io.ctm import TimedWord, timed_words, write_ctm
from cr.io.datadir import DataDir, write_data_dir
from cr.io.failures import Failures
from cr.io.progress import progress
from cr.io.restored import restored_dir, restored_path
from cr.io.text import write_table
from cr.jobs.workers import parallel_map
from cr.systems.interface import Restored, System, Track

Outcome = tuple[Track, list[TimedWord]] | CrError
Stream = Callable[[Iterable[np.ndarray], int, int], Iterator[Restored]]


def restore_utterance(
    system: System, stream: Stream, data: DataDir, utterance: str, out: Path, labelled: bool = True, apart: bool = True
) -> Outcome:
    """Write the audio at the input's depth, and its rate or the model's if higher. An error is returned, not raised.

    Unless the channels are kept `apart`, the system gets only their mean.
    """
    tracks, words, seconds = [Track(np.zeros(0, int), *np.zeros((3, 0)))], [], 0.0
    try:
        rate, depth, pieces = data.stream(utterance, apart)
        with AudioWriter(out, system.output_rate(rate), depth) as writer:
            for block in stream(system.mono(pieces, rate), rate, writer.rate):
                writer.write(block.samples)
                if labelled and block.track:
                    tracks.append(block.track)
                    spoken = timed_words(system.transcribe(block.track.path), system.framing)
                    words += [TimedWord(word, seconds + start, seconds + end) for word, start, end in spoken]
                seconds += len(block.samples) / writer.rate
    except CrError as error:
        return error
    return Track(*map(np.concatenate, zip(*tracks, strict=True))), words


def write_restored(
    system: System, data: DataDir, out: Path, outcomes: Iterable[tuple[str, Outcome]], restored: bool = True
) -> None:
    """Make `out` the data directory of the audio that `outcomes` writes, lazily. Failures are raised at the end."""
    wavs, hypotheses, tracks = {}, {}, system.tracks and restored
    with (
        Failures() as failures,
        restored_dir(data, out, system.fingerprint + ("" if restored else "-unrestored")) as (new, tables),
        ExitStack() as stack,
    ):
        names = ("pitch", "confidence", "share") if tracks else ()
        writers = {n: stack.enter_context(ArchiveWriter.to_files(new / f"{n}.ark", new / f"{n}.scp")) for n in names}
        for utterance, (track, words) in failures.successes(progress(outcomes, "restoring", len(data.ids))):
            with failures.guard(utterance):
                wavs[utterance], hypotheses[utterance] = restored_path(out, utterance), words
                for name, writer in writers.items():
                    writer.write(utterance, getattr(track, name))
                if tracks:
                    mean = track.confidence.sum() / max(len(track.confidence), 1)
                    tables.setdefault("utt2confidence", {})[utterance] = f"{mean:.3f}"
                    tables.setdefault("utt2talker", {})[utterance] = system.talker(track.path)
        stack.close()
        if not wavs:
            failures.raise_any()
        if system.transcribes and restored:
            write_table(new / "hyp.txt", {key: " ".join(w.word for w in words) for key, words in hypotheses.items()})
            write_ctm(new / "hyp.ctm", hypotheses)
        write_data_dir(new, wavs, data.utt2spk, data.text, tables)


def enhance(
    system: System,
    source: Path,
    out: Path,
    processes: int = 1,
    channel: int | None = None,
    mean: bool = False,
    restore: bool = True,
    talker: str | None = None,
) -> None:
    """One file gives the file `out`; a folder or data directory gives the data directory `out`.

    Several channels are beamformed, unless one `channel` or their `mean` is asked for. Without `restore`, that is all.
    With a `talker`, everybody else is removed.
    """
    data = replace(DataDir.load(source), channel=channel)
    stream: Stream = partial(system.in_blocks, talker=talker) if restore else system.unrestored
    if not source.is_dir():
        data.refuse_overwriting(out)
        outcome = restore_utterance(system, stream, data, data.ids[0], out, labelled=False, apart=not mean)
        if isinstance(outcome, CrError):
            raise outcome
        return

    def work(utterance: str) -> tuple[str, Outcome]:
        path = restored_path(out, utterance)
        return utterance, restore_utterance(system, stream, data, utterance, path, apart=not mean)

    write_restored(system, data, out, parallel_map(work, data.ids, processes), restore)
