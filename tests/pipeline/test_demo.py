import re

from cr.dsp.level import rms
from cr.io.audio import read_audio
from cr.pipeline import demo


def test_the_page_plays_real_speech_that_was_restored_and_not_enrolled(voices, run, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "ENROLMENT", 5)
    monkeypatch.setattr(demo, "SENTENCE", (2, 3))
    monkeypatch.setattr(demo, "spectrogram", lambda *_: b"")  # the report's tests draw them
    assert f"{tmp_path}/out/index.html" in run("demo", tmp_path / "out")
    page = (tmp_path / "out/index.html").read_text()
    sources = set(re.findall(r'src="(.+?)"', page))
    assert len(sources) == 2 * 4 * 5 and all((tmp_path / "out" / source).is_file() for source in sources)
    assert "Allison Smith" in page and "CC BY-SA 3.0" in page
    heard = {version: read_audio(tmp_path / "out" / version / "noise.wav")[0] for version in demo.VERSIONS}
    errors = {version: rms(samples - heard["clean"]) for version, samples in heard.items()}
    assert max(errors["base"], errors["enrolled"]) < 0.7 * errors["damaged"]
    with demo._prompts() as prompts:
        played, enrolled = demo._divide(prompts)
    assert enrolled.keys().isdisjoint(played)


def test_too_little_speech_is_refused(speech, run, tmp_path):
    assert "the demo needs 5 sentences" in run("demo", tmp_path / "out", "--speech", speech / "other", status=1)
    assert not (tmp_path / "out").exists()
