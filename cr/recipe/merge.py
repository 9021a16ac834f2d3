"""Joining what the jobs of a step wrote, into files that do not depend on their number."""

import heapq
import shutil
from collections import defaultdict
from operator import itemgetter
from pathlib import Path

from cr.errors import CrError
from cr.io.archive import ArchiveWriter, read_archive
from cr.io.atomic import atomic_file, claim_dir
from cr.io.datadir import Table, data_files, kind_of, speaker_tables, wav_path
from cr.io.text import read_lines, read_table, write_lines, write_table

HYPOTHESES = ("hyp.txt", "hyp.ctm")


def _merge_archive(parts: list[Path], ark: Path) -> None:
    with ArchiveWriter.to_files(ark, ark.with_suffix(".scp")) as writer:
        for key, array in heapq.merge(*(read_archive(f"ark:{part}") for part in parts), key=itemgetter(0)):
            writer.write(key, array)


def _clear_data(folder: Path) -> None:
    """Remove an earlier data directory, wav.scp first, but keep the archives beside it."""
    tables = [name for name in data_files(folder) if not (folder / name).with_suffix(".ark").exists()]
    for name in ("wav.scp", *HYPOTHESES, *tables):
        (folder / name).unlink(missing_ok=True)
    if (folder / "wav").exists():
        shutil.rmtree(folder / "wav")
    (folder / "wav").mkdir()


def _joined(parts: list[Path]) -> Table:
    return {key: value for part in parts for key, value in read_table(part).items()}


def merge_jobs(folder: Path, nj: int) -> None:
    """Move the archives, tables and audio of `folder`/jobs/{1..nj} into `folder`. wav.scp comes last."""
    files: dict[str, list[Path]] = defaultdict(list)
    for job in (folder / "jobs" / str(number) for number in range(1, nj + 1)):
        if not job.is_dir():
            raise CrError(f"{job}: is missing, so there is nothing to merge")
        for path in job.glob("[!.]*"):
            files[path.name].append(path)
    claim_dir(folder)
    if "wav.scp" in files:
        _clear_data(folder)
    for name, parts in files.items():
        if name.endswith(".ark"):
            _merge_archive(parts, folder / name)
        elif name == "hyp.ctm":
            write_lines(folder / name, [line for part in parts for _, line in read_lines(part)])
        elif kind_of(name) == "whole":
            with atomic_file(folder / name) as temporary:
                shutil.copyfile(parts[0], temporary)
        elif name == "hyp.txt" or (kind_of(name) == "utterance" and not name.endswith(".scp")):
            write_table(folder / name, _joined(parts))
    if "wav.scp" in files:
        write_table(folder / "spk2utt", speaker_tables(_joined(files["utt2spk"]))["spk2utt"])
        wavs = _joined(files["wav.scp"]).items()
        moved = {key: Path(wav).rename(wav_path(folder.resolve() / "wav", key)) for key, wav in wavs}
        write_table(folder / "wav.scp", {key: str(path) for key, path in moved.items()})
    shutil.rmtree(folder / "jobs")
