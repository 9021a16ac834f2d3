"""`cr enhance` with `-` for its input, its output or both."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from cr.errors import CrError
from cr.io.audio import AudioWriter, check_channels
from cr.io.datadir import DataDir
from cr.io.pipes import NAME, PipeReader, write_pipe
from cr.systems.interface import Restored, System

Opened = tuple[int, str, Iterator[Restored]]  # the rate and depth of the output, and its blocks


def _from_pipe(system: System, channel: int | None, mean: bool, talker: str | None) -> Opened:
    if sys.stdin.isatty():
        raise CrError(f"{NAME}: is a terminal; pipe WAV into it, or name a file")
    reader = PipeReader(sys.stdin.buffer)
    check_channels(reader.channels, channel, True, NAME)
    pieces = (piece if channel is None else piece[:, channel] for piece in reader)
    rate = system.output_rate(reader.rate)
    return rate, reader.depth, system.stream(pieces, reader.rate, rate, mean, talker)


def _from_file(system: System, path: Path, channel: int | None, mean: bool, talker: str | None) -> Opened:
    if path.is_dir():
        raise CrError(f"{path}: is a folder, and standard output takes one recording")
    data = replace(DataDir.load(path), channel=channel)
    own, depth, pieces = data.stream(data.ids[0], apart=not mean)
    rate = system.output_rate(own)
    return rate, depth, system.in_blocks(system.mono(pieces, own), own, rate, talker)


def enhance_piped(
    system: System, source: Path | None, out: Path | None, channel: int | None, mean: bool, talker: str | None
) -> None:
    """None stands for standard input or standard output."""
    if out is None and sys.stdout.isatty():
        raise CrError("standard output: is a terminal; pipe it into a program, or name a file")
    how = channel, mean, talker
    rate, depth, blocks = _from_file(system, source, *how) if source else _from_pipe(system, *how)
    audio: Iterator[np.ndarray] = (block.samples for block in blocks)
    if out is None:
        write_pipe(sys.stdout.buffer, audio, rate, depth)
        return
    with AudioWriter(out, rate, depth) as writer:
        for samples in audio:
            writer.write(samples)
