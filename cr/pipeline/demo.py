"""`cr demo`: a few sentences, damaged in everyday ways and restored with no training, on a page to listen to."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import jinja2

from cr.corpora.download import PROMPTS, download_prompts
from cr.corpora.labelled import load_corpus
from cr.corpora.sets import shuffled
from cr.degrade.conditions import damage, parse_effect
from cr.degrade.sources import generator, load_sources
from cr.errors import CrError
from cr.evaluate.plots import spectrogram
from cr.io.atomic import atomic_dir
from cr.io.audio import write_audio
from cr.io.datadir import DataDir
from cr.systems.loading import load_system
from cr.systems.twin.enrol import enrol

log = logging.getLogger(__name__)

RATE = 16000
SENTENCE = 3, 12  # the least and the most seconds of an example
ENROLMENT = 240  # seconds
CREDIT = (
    "The speech is Allison Smith's prompts for Asterisk, from Debian's asterisk-core-sounds-en-g722. "
    "It is under the licence CC BY-SA 3.0, and so are these changed copies."
)
# The name of each example, its heading, and its effects.
EXAMPLES = {
    "noise": ("Noise", "generated_noise:snr=5"),
    "music": ("Music and mains hum", "music:snr=8 hum:snr=12"),
    "room": ("A room, and noise", "simulated_room generated_noise:snr=10"),
    "telephone": ("A mobile telephone", "amr:bitrate=4750"),
    "call": ("An internet call that loses a fifth of its packets", "opus:bitrate=6000,loss=0.2"),
}
VERSIONS = {
    "damaged": "Damaged",
    "base": "Restored by the shipped base",
    "enrolled": "Restored knowing the talker",
    "clean": "The original",
}


@contextmanager
def _prompts() -> Iterator[DataDir]:
    """Those that are installed, or else a download. The ones left out are tones, silences, jokes and single words."""
    with tempfile.TemporaryDirectory() as scratch:
        if not (folder := "/" / PROMPTS).is_dir():
            log.info("downloading the speech")
            download_prompts(Path(scratch, "prompts"))
            folder = Path(scratch, "prompts", PROMPTS)
        files = (file for kind in ("agent", "conf", "demo", "dir", "vm") for file in folder.glob(f"{kind}-*.g722"))
        yield DataDir.of(folder, {file.stem: file for file in files})


def _divide(speech: DataDir) -> tuple[list[str], dict[str, float]]:
    """A sentence for each example, and the seconds of each other one that is to be enrolled."""
    heard, enrolled = list[str](), dict[str, float]()
    for key in shuffled(speech.ids):
        wanting = len(heard) < len(EXAMPLES)
        if SENTENCE[0] <= (seconds := speech.duration(key)) <= SENTENCE[1] and wanting:
            heard.append(key)
        elif sum(enrolled.values()) < ENROLMENT:
            enrolled[key] = seconds
        elif not wanting:
            break
    if len(heard) < len(EXAMPLES) or not enrolled:
        wanted = f"{len(EXAMPLES)} sentences of {SENTENCE[0]} to {SENTENCE[1]} s, and more speech to enrol"
        raise CrError(f"{speech.path}: the demo needs {wanted}")
    return heard, enrolled


def _fill(folder: Path, speech: DataDir, credit: str) -> None:
    heard, enrolled = _divide(speech)
    log.info("enrolling the talker")
    with tempfile.TemporaryDirectory() as scratch:
        enrol(speech.subset(enrolled), model := Path(scratch, "model"))
        systems = {"base": load_system(None), "enrolled": load_system(model)}
        sources = load_sources(speech, None, None, "test", RATE, 0)
        log.info("damaging and restoring")
        for (name, (_, effects)), key in zip(EXAMPLES.items(), heard, strict=True):
            clean = speech.audio(key, RATE)[0]
            damaged = damage(clean, list(map(parse_effect, effects.split())), sources, generator(0, name)).samples
            restored = {version: system.enhance(damaged, RATE) for version, system in systems.items()}
            for version, samples in {"damaged": damaged, **restored, "clean": clean}.items():
                write_audio(folder / version / f"{name}.wav", samples, RATE)
                (folder / version / f"{name}.jpg").write_bytes(spectrogram(samples, RATE))
    loader = jinja2.PackageLoader("cr.evaluate.report", "")
    template = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    facts = {"examples": EXAMPLES, "versions": VERSIONS, "seconds": round(sum(enrolled.values())), "credit": credit}
    (folder / "index.html").write_text(template.get_template("demo.html").render(facts), "utf-8", "replace")


def write_demo(out: Path, speech: Path | None = None) -> Path:
    """Returns the page. The sentences that it plays are not among those that are enrolled."""
    with atomic_dir(out, "a demo", inputs=[speech]) as folder:
        if speech:
            _fill(folder, load_corpus(speech), f"The speech is from {speech}.")
        else:
            with _prompts() as prompts:
                _fill(folder, prompts, CREDIT)
    return out / "index.html"
