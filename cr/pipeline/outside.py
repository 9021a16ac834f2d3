"""Outside systems: running another program on a set, and taking its audio in as if one of our systems had made it."""

import hashlib
import os
import re
import shutil
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from cr.errors import CrError
from cr.io.atomic import Replacement, claim_dir
from cr.io.audio import audio_id, join_blocks, list_audio, write_audio
from cr.io.datadir import AUDIO, DataDir, audio_name, replacing_data, wav_path, write_data_dir
from cr.io.entries import write_kaldi_wav
from cr.io.failures import Failures, name_some
from cr.io.ownership import RESTORED, digest
from cr.io.progress import progress
from cr.io.restored import CARRIED, STAMP
from cr.recipe.commands import Command

INPUT_DIGEST = "input.sha256"  # of the samples that finished audio was taken to be the restoration of
PROBES = 20  # names from which to learn what a program adds to them


def match_names(wanted: Collection[str], found: Collection[str], source: Path) -> dict[str, str]:
    """The `found` name of each `wanted` one. A program may put the same text before or after every name.

    >>> match_names(["a", "b"], ["a_DeepFilterNet3", "b_DeepFilterNet3"], Path())["a"]
    'a_DeepFilterNet3'
    """
    names, found, affixes = sorted(wanted), set(found), {("", "")}
    for name in names[:: 1 + len(names) // PROBES]:
        before, after = (r"(?<!\d)" * name[0].isdigit()), (r"(?!\d)" * name[-1].isdigit())  # 12 is not 1 with a suffix
        pattern = re.compile(f"(?={before}{re.escape(name)}{after})")
        for other in found:
            affixes |= {(other[: hit.start()], other[hit.start() + len(name) :]) for hit in pattern.finditer(other)}
    counts = Counter({affix: sum(name.join(affix) in found for name in names) for affix in sorted(affixes)})
    (best, count), *others = counts.most_common(2)
    if missing := [name for name in names if name.join(best) not in found]:
        raise CrError(f"{source}: has no audio for {len(missing)} of {len(names)} utterances: {name_some(missing, 5)}")
    if others and others[0][1] == count:
        both = " and ".join(names[0].join(affix) for affix in (best, others[0][0]))
        raise CrError(f"{source}: has two files for each utterance, such as {both}; leave only the system's output")
    return {name: name.join(best) for name in names}


def _copy(data: DataDir, key: str, path: Path) -> None:
    rate, depth, blocks = data.stream(key)
    if not len(samples := join_blocks(blocks)):
        raise CrError(f"{data.path}: {key} holds no samples")
    write_audio(path, samples, rate, depth)


def _repeats_for_other_input(new: Replacement) -> bool:
    def contents(folder: Path, pattern: str) -> dict[str, str]:
        return {file.name: digest(file) for file in folder.glob(pattern)}

    before, now = (contents(folder, INPUT_DIGEST) for folder in (new.path, new.staging))
    if not before or not now or before == now:
        return False
    return contents(new.path, f"{AUDIO}/*") == contents(new.staging, f"{AUDIO}/*")


def take_audio(data: DataDir, folder: Path, out: Path, origin: Mapping[str, str]) -> None:
    """Make `out` the restoration of `data` that `folder` holds, at its own rate, delay and length.

    `origin` has the notes, by file name, that say where it came from.
    """
    if not ((folder / "wav.scp").exists() or list_audio(folder)):
        raise CrError(f"{folder}: holds no audio")
    theirs = DataDir.load(folder)
    names = {key: key if key in theirs.utt2spk else audio_id(wav_path("", key)) for key in data.ids}
    found = match_names(names.values(), theirs.ids, folder)
    with replacing_data(claim_dir(out), RESTORED, [*data.files(), *theirs.files()]) as new:
        with Failures() as failures:
            for key in progress(data.ids, "copying"):
                with failures.guard(key):
                    _copy(theirs, found[names[key]], new.staging / audio_name(key))
        for name, note in origin.items():
            (new.staging / name).write_text(note + "\n", "utf-8", "replace")
        if _repeats_for_other_input(new):
            raise CrError(
                f"{folder}: is as it was before {data.path} changed; make it again from the new audio, "
                f"or if it is right as it is, delete {out}"
            )
        wavs = {key: out / audio_name(key) for key in data.ids}
        tables = {name: table for name in CARRIED if (table := data.table(name))}
        write_data_dir(new.staging, wavs, data.utt2spk, data.text, tables)


def take_folder(data: DataDir, folder: Path, out: Path) -> None:
    """As `take_audio`. Audio that is the same as last time is refused if `data` has changed since."""
    heard = hashlib.sha256()
    for key in data.ids:
        heard.update(data.audio(key)[0].tobytes())
    description = "Audio that was restored outside the recipe."
    notes = {STAMP: f"--folder={folder}", INPUT_DIGEST: heard.hexdigest(), "description": description}
    take_audio(data, folder, out, notes)


def _write_inputs(data: DataDir, folder: Path) -> list[Path]:
    """Copies, so that a program which works in place cannot harm the test set. A whole file keeps its channels."""
    folder.mkdir()
    for key in data.ids:
        if data.segments is None and os.path.isfile(source := data.recordings[key]):
            with wav_path(folder, key).open("wb") as file:
                write_kaldi_wav(Path(source), file)
        else:
            write_audio(wav_path(folder, key), *data.audio(key))
    return [wav_path(folder, key) for key in data.ids]


def run_command(data: DataDir, command: Command, out: Path) -> None:
    """Give the command a folder of `<id>.wav` files and an empty one, and make `out` of what it leaves there.

    The two lie beside `out`. After a failure they stay, and so does any earlier audio in `out`.
    """
    command.check()
    work = claim_dir(out.absolute().with_name(f"unfinished_{out.name}"))
    folders = {name: work / name for name in ("in", "out")}
    for folder in filter(Path.exists, folders.values()):
        shutil.rmtree(folder)
    files = _write_inputs(data, folders["in"])
    folders["out"].mkdir()
    calls = [{"in_file": file, "out_file": folders["out"] / file.name} for file in files] if command.per_file else [{}]
    for call in progress(calls, "running"):
        if status := command.run(folders | call):
            where = f" on {call['in_file'].name}" if call else ""
            raise CrError(f"`{command.typed}` failed{where} with exit status {status}; its folders are in {work}")
    line = " ".join(command.typed.split())
    take_audio(data, folders["out"], out, {STAMP: f"--command={line}", "description": f"The outside program `{line}`."})
    shutil.rmtree(work)
