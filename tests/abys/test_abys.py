import shutil
from dataclasses import replace

import numpy as np
import pytest

from cr.abys.network import useful_copies
from cr.abys.options import AbysOptions
from cr.abys.spectrum import Observation, analyse, fit_doubt, fit_mask, itakura_saito, synthesise
from cr.asr.recogniser import MFCC
from cr.dsp.features import dct_matrix, features_of, lifter, mfcc
from cr.dsp.framing import Framing
from cr.dsp.level import rms
from cr.dsp.masks import ideal_binary_mask, ideal_ratio_mask
from cr.errors import CrError
from cr.io.archive import ArchiveWriter, open_archive
from cr.io.audio import write_audio
from cr.io.datadir import DataDir
from cr.io.mixtures import Mixtures
from cr.io.options import read_options
from cr.io.text import read_table
from cr.pipeline.abys_examples import Examples
from cr.pipeline.abys_report import relative_gain, word_errors


@pytest.fixture(scope="module")
def mixtures(work):
    return Mixtures(DataDir.load(work / "noisy"), DataDir.load(work / "test"))


@pytest.fixture(scope="module")
def run(work, cr):
    def run(folder, *options, audio=work / "noisy", masks=f"scp:{work}/masks.scp", fails=False):
        feats = f"ark,scp:{folder}/feats.ark,{folder}/feats.scp"
        given = ["--masks", masks] if masks else []
        return cr("abys", *options, *given, "--text", folder / "hyp.txt", work / "ali", audio, feats, fails=fails)

    return run


@pytest.fixture(scope="module")
def systems(work, run):
    folder = work / "systems"
    run(folder / "clean", "--iterations=0", audio=work / "test", masks=None)
    run(folder / "noisy", "--iterations=0", masks=None)
    run(folder / "oracle_direct", "--iterations=0")
    run(folder / "oracle_abys", "--write-audio", work / "audio", "--write-masks", f"ark:{work}/new.ark")
    return folder


def distance(features, mixtures):
    """The mean squared difference between MFCCs and those of the clean speech, without the lifter."""
    differences = [features[key] - mfcc(mixtures.audio(key, 16000)[1], MFCC) for key in mixtures.noisy.ids]
    return np.mean((np.concatenate(differences) / lifter(MFCC)) ** 2)


def test_mixtures_have_their_snrs(mixtures):
    assert len(mixtures.noisy.ids) == 18
    for label, snr in (("m6dB", -6), ("9dB", 9)):
        mixture, speech = mixtures.audio(f"s1_001-{label}", 16000)
        assert 20 * np.log10(rms(speech) / rms(mixture - speech)) == pytest.approx(snr, abs=0.01)


def test_ideal_masks():
    speech, noise = np.array([9.0, 16, 0]), np.array([16.0, 9, 0])
    assert ideal_binary_mask(speech, noise).tolist() == [0, 1, 0]
    assert ideal_ratio_mask(speech, noise) == pytest.approx([0.6, 0.8, 0])


def test_synthesis_inverts_analysis_of_a_smooth_spectrum():
    spectrum = np.exp(10 + np.cos(np.linspace(0, 5, 257)))[None]
    assert itakura_saito(spectrum, synthesise(analyse(spectrum, MFCC), MFCC))[0][0, :220].max() < 0.01


def test_with_no_mask_the_features_are_plain_mfccs_and_the_words_are_right(work, systems, mixtures):
    assert read_table(systems / "clean/hyp.txt") == mixtures.clean.text
    expected = mfcc(mixtures.clean.audio("s1_000")[0], MFCC)
    assert open_archive(systems / "clean/feats.scp")["s1_000"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [[], ["--axis=linear"], ["--target=noisy", "--bound=0", "--widening=0"], ["--refreshes=1"]],
)
def test_repair_comes_closer_to_the_clean_speech_than_direct_masking(run, systems, mixtures, tmp_path, options):
    run(tmp_path, *options)
    repaired, direct = (open_archive(folder / "feats.scp") for folder in (tmp_path, systems / "oracle_direct"))
    assert distance(repaired, mixtures) < distance(direct, mixtures)


def test_a_start_at_any_level_is_used(run, systems, mixtures, tmp_path):
    with ArchiveWriter.to_files(tmp_path / "start.ark") as writer:
        for key in mixtures.noisy.ids:
            writer.write(key, mfcc(0.1 * mixtures.audio(key, 16000)[1], MFCC))
    run(tmp_path, "--start", f"ark:{tmp_path}/start.ark")
    started, plain = (open_archive(folder / "feats.scp") for folder in (tmp_path, systems / "oracle_abys"))
    assert distance(started, mixtures) < distance(plain, mixtures) / 2


def test_audio_has_the_estimated_envelope(work, systems, mixtures):
    audio, features = DataDir.load(work / "audio"), open_archive(systems / "oracle_abys/feats.scp")
    for key in audio.ids[:4]:
        samples = audio.audio(key)[0]
        assert len(samples) == len(mixtures.noisy.audio(key)[0])
        decibels = 4.34 * (mfcc(samples, MFCC) - features[key]) / lifter(MFCC) @ dct_matrix(MFCC).T
        assert np.median(np.abs(decibels)) < 1.5


def test_a_reestimated_mask_gives_the_envelope_that_it_came_from(work, systems):
    observation, options = Observation(np.full((2, 257), 1e6), np.full((2, 257), 0.2)), AbysOptions(mask_exponent=2)
    wanted = analyse(1e6 * np.linspace([0.1, 0.01], [0.5, 0.1], 257).T, MFCC)
    assert analyse(
        replace(observation, mask=observation.reestimate(wanted, MFCC, options)).masked(options), MFCC
    ) == pytest.approx(wanted, abs=0.05)
    old, new = (open_archive(work / name)["s1_000-0dB"] for name in ("masks.ark", "new.ark"))
    assert new.shape == old.shape
    assert new[old == 1].mean() > 0.5 > new[old == 0].mean()


@pytest.mark.parametrize(
    ("shape", "framing"),
    [((98, 257), Framing()), ((98, 23), Framing()), ((63, 257), Framing()), ((63, 129), Framing(8000, 256, 128))],
)
def test_masks_of_each_shape_land_at_the_right_time(shape, framing):
    mask = fit_mask(np.ones(shape) * (np.arange(shape[0]) > shape[0] / 2)[:, None], framing, 16000, MFCC)
    assert mask.shape == (98, 257)
    assert mask[:46].max() == 0
    assert mask[52:] == pytest.approx(1)


@pytest.mark.parametrize(
    ("mask", "cause"),
    [(np.ones((257, 98)), "257 by 98"), (np.ones(98), "is 98,"), (np.full((98, 23), np.nan), "between 0 and 1")],
)
def test_bad_masks_are_refused(mask, cause):
    with pytest.raises(CrError, match=cause):
        fit_mask(mask, Framing(), 16000, MFCC)


def test_bad_utterances_are_named_and_the_rest_repaired(run, tmp_path):
    lengths = {"silent": 8000, "frame": 400, "empty": 100, "misfit": 8000, "unmasked": 8000}
    with ArchiveWriter.to_files(tmp_path / "masks.ark") as writer:
        for key, length in lengths.items():
            write_audio(tmp_path / f"in/{key}.wav", np.zeros(length), 16000)
            if key != "unmasked":
                writer.write(key, np.zeros((MFCC.framing.count(length) + (key == "misfit"), 257)))
    audio = ["--write-audio", tmp_path / "audio"]
    message = run(tmp_path, *audio, audio=tmp_path / "in", masks=f"ark:{tmp_path}/masks.ark", fails=True)
    assert "3 utterances failed: empty, misfit, unmasked" in message
    assert list(read_table(tmp_path / "hyp.txt")) == ["frame", "silent"]
    assert all(np.isfinite(matrix).all() for matrix in open_archive(tmp_path / "feats.scp").values())
    assert not DataDir.load(tmp_path / "audio").audio("silent")[0].any()


def test_inputs_are_not_overwritten(work, run, tmp_path):
    assert "is the input" in run(tmp_path, "--write-audio", work / "noisy", fails=True)
    assert "is an input" in run(tmp_path, "--write-masks", f"ark:{work}/masks.ark", fails=True)


@pytest.mark.parametrize(("option", "cause"), [("--alpha=2", "between 0 and 1"), ("--alfa=1", "did you mean --alpha")])
def test_bad_settings_are_refused(run, tmp_path, option, cause):
    assert cause in run(tmp_path, option, fails=True)


def test_a_network_that_equals_the_gmm_gives_the_same_repair(work, run, tmp_path, monkeypatch):
    (tmp_path / "my_model.py").write_text(f"""
import torch
from cr.io.recogniser import load_recogniser
def make():
    rows = torch.tensor(load_recogniser("{work}/ali/recogniser.safetensors").gmm.coefficients)
    return lambda y: (rows @ torch.cat([y, y**2, torch.ones(len(y), 1)], 1).T).logsumexp(0).T
""")
    monkeypatch.syspath_prepend(tmp_path)
    for name, options in {"gmm": [], "net": ["--network", "my_model:make"]}.items():
        run(tmp_path / name, "--widening=0", "--iterations=3", *options, audio=work / "noisy/wav/s1_000-3dB.wav")
    gmm, net = (open_archive(tmp_path / name / "feats.scp")["s1_000-3dB"] for name in ("gmm", "net"))
    assert net == pytest.approx(gmm, abs=0.05)


def test_the_prior_moves_only_the_frames_that_are_in_doubt(work, run, systems, tmp_path):
    direct = open_archive(systems / "oracle_direct/feats.scp")["s1_000-0dB"]
    unsure = np.arange(len(direct)) >= len(direct) // 2
    with ArchiveWriter.to_files(tmp_path / "doubts.ark") as writer:
        writer.write("s1_000-0dB", 5.0 * unsure[:, None] * np.ones(23))
    run(tmp_path, "--doubts", f"ark:{tmp_path}/doubts.ark", audio=work / "noisy/wav/s1_000-0dB.wav")
    moves = np.abs(open_archive(tmp_path / "feats.scp")["s1_000-0dB"] - direct).mean(1)
    assert moves[unsure].mean() > 3 * moves[~unsure].mean()


@pytest.mark.parametrize(
    ("doubt", "cause"), [(np.ones((97, 257)), "doubt is 97 by 257"), (np.full((98, 23), -1.0), "negative")]
)
def test_bad_doubts_are_refused(doubt, cause):
    with pytest.raises(CrError, match=cause):
        fit_doubt(doubt, Framing(), 16000, MFCC)


def test_the_base_masks_noise_and_doubts_the_noisier_mixture_more(work, cr, run, tmp_path):
    cr("mix-noise", "--once", "--snr=-5", "--snr=30", work / "test", tmp_path / "mixed")
    masks, doubts = f"ark:{tmp_path}/masks.ark", f"ark:{tmp_path}/doubts.ark"
    cr("compute-masks", "--write-doubts", doubts, tmp_path / "mixed", masks)
    kept, unsure = (open_archive(tmp_path / name) for name in ("masks.ark", "doubts.ark"))
    assert list(kept) == ["s1_000-m5dB", "s1_001-30dB", "s1_002-m5dB"]
    assert kept["s1_000-m5dB"].mean() < kept["s1_001-30dB"].mean()
    assert unsure["s1_000-m5dB"].mean() > unsure["s1_001-30dB"].mean()
    run(tmp_path, "--doubts", doubts, audio=tmp_path / "mixed", masks=masks)
    assert list(read_table(tmp_path / "hyp.txt")) == list(kept)
    assert "needs the --masks" in run(tmp_path, "--doubts", doubts, masks=None, fails=True)


def test_a_trained_network_recognises_and_guides(work, cr, run, systems, mixtures, tmp_path):
    network = tmp_path / "network.safetensors"
    cr("abys-train", "--steps=25", work / "ali", work / "train", f"scp:{work}/ali/ali.scp", network)
    run(tmp_path / "clean", "--iterations=0", "--network", network, audio=work / "test", masks=None)
    assert read_table(tmp_path / "clean/hyp.txt") == mixtures.clean.text
    run(tmp_path, "--guide", network)
    guided, direct = (open_archive(folder / "feats.scp") for folder in (tmp_path, systems / "oracle_direct"))
    assert distance(guided, mixtures) < distance(direct, mixtures)
    assert "not a network" in run(tmp_path, "--guide", work / "ali/recogniser.safetensors", fails=True)


def test_the_network_learns_from_the_given_noise_as_the_base_masks_it(work, tmp_path):
    data, time = DataDir.load(work / "train"), np.arange(48000) / 16000
    for name, hertz in {"low": 300, "high": 6000}.items():
        write_audio(tmp_path / name / "tone.wav", 0.5 * np.sin(2 * np.pi * hertz * time), 16000)
    samples = data.audio("s1_000", 16000)[0]
    low, high = (
        Examples(data, tmp_path / name, MFCC).copies(samples, 3, np.random.default_rng(0)) for name in ("low", "high")
    )
    assert low.shape == (3, *features_of(samples, MFCC).shape)
    np.testing.assert_array_equal(low[0], high[0])  # imagined errors
    assert np.abs(low[1:] - high[1:]).mean() > 0.1
    assert [useful_copies(frames, 800) for frames in (10**3, 300_000, 10**7)] == [6, 4, 3]


def test_the_guide_decides_the_words(work, run, systems, tmp_path, monkeypatch):
    (tmp_path / "stubborn.py").write_text(f"""
import torch
from cr.io.archive import open_archive
from cr.pipeline.abys import load_prior
from pathlib import Path
def make():
    scores = load_prior(Path("{work}/ali"))[0].loglikes(open_archive("{systems}/clean/feats.scp")["s1_001"])
    return lambda y: torch.tensor(scores)[torch.linspace(0, len(scores) - 1, len(y)).long()]
""")
    monkeypatch.syspath_prepend(tmp_path)
    options = "--guide", "stubborn:make", "--guide-share=1", "--alpha=1", "--bound=0", "--iterations=30"
    run(tmp_path, *options, audio=work / "noisy/wav/s1_000-9dB.wav")
    text = read_table(work / "test/text")
    assert read_table(tmp_path / "hyp.txt")["s1_000-9dB"] == text["s1_001"] != text["s1_000"]


def test_alignments_in_another_framing_are_refused(work, cr, tmp_path):
    with ArchiveWriter.to_files(tmp_path / "ali.ark") as writer:
        writer.write("s1_000", np.zeros(7, np.int32))
    arguments = work / "ali", work / "train", f"ark:{tmp_path}/ali.ark"
    assert "s1_000 needs a pdf" in cr("abys-train", *arguments, tmp_path / "network", fails=True)
    assert "is an input" in cr("abys-train", *arguments, work / "ali/recogniser.safetensors", fails=True)


def test_tuning_keeps_the_best_setting(work, cr, tmp_path):
    settings = "--masks", f"scp:{work}/masks.scp", "--iterations=0", "--mask-floor=1,0.03"
    cr("abys-tune", *settings, work / "ali", work / "noisy", tmp_path / "best.conf")
    assert read_options(tmp_path / "best.conf") == {"iterations": "0", "mask_floor": "0.03"}


def test_the_report(work, cr, systems, mixtures, tmp_path):
    folder = shutil.copytree(systems, tmp_path / "systems")
    errors = word_errors(mixtures.noisy.text, read_table(folder / "noisy/hyp.txt"), folder)
    rows = cr("abys-report", folder, work / "noisy", work / "test").splitlines()
    assert f"| {100 * sum(errors.values()) / 54:.2f} |" in next(row for row in rows if "noisy speech" in row)
    assert (folder / "before_after.png").read_bytes().startswith(b"\x89PNG")
    (folder / "noisy/hyp.txt").write_text("s1_000-0dB sa\n")
    assert "has no hypothesis" in cr("abys-report", folder, work / "noisy", work / "test", fails=True)


def test_the_bootstrap_is_paired():
    before = np.random.default_rng(0).integers(1, 9, 50)
    assert relative_gain(4 * before, 3 * before) == (25, 25, 25)
    gain, low, high = relative_gain(before, before[::-1])
    assert low < gain == 0 < high
