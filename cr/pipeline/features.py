"""Features of whole data directories."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from cr.dsp.features import FbankOptions, MfccOptions, features_of
from cr.dsp.framing import Framing
from cr.errors import CrError
from cr.io.archive import ArchiveWriter, read_script, scan_archive
from cr.io.datadir import DataDir
from cr.io.failures import Failures
from cr.io.options import flag, parse_options, read_options
from cr.io.progress import progress
from cr.io.recordings import read_riff
from cr.io.streams import open_input, parse_rspecifier

FEATURE_TYPES = {"fbank": FbankOptions, "mfcc": MfccOptions}
# Further options of Kaldi's programs, which its configuration files may hold. Audio is always resampled,
# and the rest are accepted only with their defaults.
NO_EFFECT = {"allow_downsample", "allow_upsample", "print_args", "verbose"}
FIXED = {
    "htk_compat": "false",
    "raw_energy": "true",
    "round_to_power_of_two": "true",
    "subtract_mean": "false",
    "use_log_fbank": "true",
    "use_power": "true",
}


def feature_options(kind: str, values: Mapping[str, str], source: Path | str) -> FbankOptions:
    """The options of compute-fbank-feats or compute-mfcc-feats, for a `kind` of fbank or mfcc."""
    for name, default in FIXED.items():
        if values.get(name, default).lower() != default:
            raise CrError(f"{source}: {flag(name)} can only be {default}")
    own = {name: value for name, value in values.items() if name not in NO_EFFECT and name not in FIXED}
    return parse_options(FEATURE_TYPES[kind], own, source)


def read_mfcc_options(path: Path) -> MfccOptions:
    """From a file of Kaldi's feature options. Its dither is left out."""
    return cast(MfccOptions, feature_options("mfcc", read_options(path) | {"dither": "0"}, path))


def read_framing(config: Path | None) -> Framing:
    """The framing in a file of Kaldi's feature options, or with no file cr's own."""
    return read_mfcc_options(config).framing if config else Framing()


def compute_features(data: DataDir, options: FbankOptions, writer: ArchiveWriter) -> None:
    """Write one matrix per utterance, resampling to the options' rate. Bad audio is reported after the rest is done."""
    with Failures() as failures:
        for utterance in progress(data.ids, "features"):
            features = None
            with failures.guard(utterance):
                features = features_of(data.audio(utterance, options.framing.rate)[0], options)
            if features is not None:
                writer.write(utterance, features)


@contextmanager
def open_wav_table(rspecifier: str, segments: Path | None = None) -> Iterator[DataDir]:
    """The audio of `scp:wav.scp`, or of an archive of WAV files such as extract-segments writes."""
    options, name = parse_rspecifier(rspecifier)
    if "scp" in options:
        yield DataDir.of(Path(name), read_script(name), segments)
        return
    with tempfile.NamedTemporaryFile(suffix=".ark") as spool:
        locations = {}
        with open_input(name) as stream:
            for key, source in scan_archive(stream, name):
                locations[key] = f"{spool.name}:{spool.tell()}"
                spool.write(read_riff(stream, source))
        spool.flush()
        yield DataDir.of(Path(name), locations, segments)


@contextmanager
def open_audio_source(source: str, segments: Path | None, job: int = 1, nj: int = 1) -> Iterator[DataDir]:
    """A job's share of a data directory, a folder of audio, a file, or an rspecifier such as `scp:wav.scp`."""
    if Path(source).exists() or ":" not in source:
        if segments:
            raise CrError(f"{source}: --segments goes with an rspecifier; a data directory has its own")
        yield DataDir.load(source).split(job, nj)
        return
    with open_wav_table(source, segments) as data:
        yield data.split(job, nj)
