import sys
from pathlib import Path
from typing import Any

import click

from cr.cli._options import FILE, FOLDER

COUNT = click.IntRange(1)
EXISTING = click.Path(exists=True, path_type=Path)
corpus_argument = click.argument("corpus", type=FOLDER)
out_argument = click.argument("out", type=click.Path(file_okay=False, path_type=Path))
speaker_option = click.option("--speaker", type=int, help="The talker's number.  [default: the only one, or else 3]")
talker_option = click.option("--speaker", metavar="NAME", help="Take only this talker.  [default: all]")


def _report(out: Path, sizes: dict[str, int]) -> None:
    for name, size in sizes.items():
        click.echo(f"{out / name}: {size} utterances")


@click.group()
def command() -> None:
    """Turn a corpus into the data directories OUT/{train,devel,test}."""


@command.command()
@corpus_argument
@out_argument
@speaker_option
def grid(corpus: Path, out: Path, speaker: int | None) -> None:
    """One talker of GRID, from files such as s1/bbaf2n.wav."""
    from cr.corpora.grid import prepare_grid

    _report(out, prepare_grid(corpus, out, speaker))


@command.command()
@corpus_argument
@out_argument
@click.option("--grid", "grid_dir", type=FOLDER, help="GRID, for the clean devel and test audio that CHiME-2 lacks.")
@speaker_option
def chime2(corpus: Path, out: Path, grid_dir: Path | None, speaker: int | None) -> None:
    """One talker of CHiME-2 track 1, with OUT/<set>_reverberated and OUT/<set>_isolated."""
    from cr.corpora.chime2 import prepare_chime2

    _report(out, prepare_chime2(corpus, out, grid_dir, speaker))


@command.command()
@corpus_argument
@out_argument
@click.option("--test-list", type=FILE, help="The names of the test prompts.  [default: 30 seeded sentences]")
@click.option("--exclude-list", type=FILE, help="Names to keep out of train and devel.")
def prompts(corpus: Path, out: Path, test_list: Path | None, exclude_list: Path | None) -> None:
    """The Asterisk prompts, as `cr download prompts` leaves them."""
    from cr.corpora.prompts import prepare_prompts

    _report(out, prepare_prompts(corpus, out, test_list, exclude_list))


def _prepare_folder(corpus: Path, out: Path, **options: Any) -> None:
    from cr.corpora.folder import prepare_folder

    _report(out, prepare_folder(corpus, out, **options))


@command.command()
@corpus_argument
@out_argument
@click.option("--text", type=EXISTING, help="Transcripts: an id and its words on each line, or a folder of ID.txt.")
@talker_option
def folder(**options: Any) -> None:
    """A folder of audio, a Kaldi data directory, or any of LibriSpeech, LJSpeech, VCTK and CMU ARCTIC."""
    _prepare_folder(**options)


@command.command()
@corpus_argument
@out_argument
@talker_option
def librispeech(**options: Any) -> None:
    """LibriSpeech as it unpacks, or any part of it."""
    _prepare_folder(layout="librispeech", **options)


@command.command()
@corpus_argument
@out_argument
def ljspeech(**options: Any) -> None:
    """LJSpeech, or any corpus in its layout of wavs/ and metadata.csv."""
    _prepare_folder(layout="ljspeech", **options)


@command.command()
@corpus_argument
@out_argument
@talker_option
@click.option("--microphone", type=click.IntRange(1, 2), default=1, show_default=True, help="Which of 0.92's to take.")
def vctk(**options: Any) -> None:
    """VCTK 0.80 or 0.92, or one talker's folder of it."""
    _prepare_folder(layout="vctk", **options)


@command.command()
@corpus_argument
@out_argument
@talker_option
def arctic(**options: Any) -> None:
    """A voice of CMU ARCTIC, such as cmu_us_slt_arctic, or a folder of several."""
    _prepare_folder(layout="arctic", **options)


@command.command()
@corpus_argument
@out_argument
@click.option("--enrolment", type=FOLDER, help="Clean speech of the talkers.  [default: their other sentences]")
@click.option(
    "--test-sentences", type=COUNT, help="Test on each talker's last so many.  [default: 100; all with --enrolment]"
)
def voicebank(corpus: Path, out: Path, enrolment: Path | None, test_sentences: int | None) -> None:
    """The test talkers of VoiceBank-DEMAND, into OUT/{train,test,test_demand}.

    CORPUS holds noisy_testset_wav, clean_testset_wav and testset_txt, or else noisy (or demand), clean and text.
    """
    from cr.corpora.voicebank import prepare_voicebank

    _report(out, prepare_voicebank(corpus, out, enrolment, test_sentences))


@command.command()
@click.argument("corpora", metavar="CORPUS...", type=FOLDER, nargs=-1, required=True)
@out_argument
@click.option("--held-out", type=COUNT, default=2, show_default=True, help="The talkers of devel, and those of test.")
@click.option("--sample-talkers", type=COUNT, default=10, show_default=True, help="The talkers of OUT/train_sample.")
@click.option("--sample-utterances", type=COUNT, default=36, show_default=True, help="The most of each of those.")
def talkers(corpora: tuple[Path, ...], out: Path, held_out: int, sample_talkers: int, sample_utterances: int) -> None:
    """Many talkers, of whom none is in two sets. OUT/train_sample is a small part of train.

    A CORPUS is LibriSpeech, LJSpeech, VCTK, CMU ARCTIC, a folder with a folder for each talker, or a data directory
    with utt2spk.
    """
    from cr.corpora.talkers import prepare_talkers

    _report(out, prepare_talkers(corpora, out, held_out, (sample_talkers, sample_utterances)))


@command.command()
@corpus_argument
@out_argument
def recordings(corpus: Path, out: Path) -> None:
    """Real damaged recordings of OUT/{train,devel,test}, into OUT/<set>_raw."""
    from cr.pipeline.recorded import prepare_recorded

    _report(out, prepare_recorded(corpus, out, "raw"))


@command.command()
@click.argument("file", type=FILE)
def wav(file: Path) -> None:
    """Print any audio FILE as 16-bit WAV, for a line of wav.scp that Kaldi reads."""
    from cr.io.entries import write_kaldi_wav

    write_kaldi_wav(file, sys.stdout.buffer)
