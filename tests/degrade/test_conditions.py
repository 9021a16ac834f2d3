import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

from cr.degrade.conditions import EFFECTS, Sources, damage, parse_effect
from cr.degrade.files import DEFAULT_MIXTURE, read_conditions, read_mixture
from cr.degrade.interference import cries
from cr.degrade.parallel import match_recording
from cr.degrade.registry import Definition
from cr.degrade.rooms import simulated_response
from cr.dsp.delay import estimate_delay
from cr.dsp.level import rms
from cr.errors import CrError

RATE = 16000


@pytest.fixture(scope="module")
def speech():
    """Syllables of pulses at uneven periods, through two resonances."""
    rng, pulses = np.random.default_rng(0), np.zeros(2 * RATE)
    pulses[np.cumsum(130 + 25 * np.sin(np.arange(220) / 9) + rng.uniform(-2, 2, 220)).astype(int)] = 1
    for hertz in (600, 1700):
        pulses = scipy.signal.lfilter([1], [1, -1.9 * np.cos(2 * np.pi * hertz / RATE), 0.9025], pulses)
    pulses *= np.sin(np.arange(len(pulses)) * 2 * np.pi * 2 / RATE) ** 2
    return (0.4 * pulses / np.abs(pulses).max()).astype(np.float32)


def apply(speech, chain, seed=0, rate=RATE, **sources):
    effects = [parse_effect(word) for word in chain.split()]
    return damage(speech, effects, Sources(rate, speech=[speech], **sources), np.random.default_rng(seed))


@pytest.mark.parametrize("effect", [name for name in EFFECTS if not EFFECTS[name].text] + ["pipe:command=cat"])
@pytest.mark.parametrize("length", [1, 300, 2 * RATE])
def test_every_effect_is_seeded_and_keeps_the_length(speech, effect, length):
    effect = f"binaural_room {effect}" if EFFECTS[effect.partition(":")[0]].spatial else effect
    first, second = (apply(speech[-length:], effect).samples for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert first.shape == (length,)
    assert np.abs(first).max() <= 1


@pytest.mark.parametrize("chain", ["amr", "amr:bitrate=12200", "gsm", "opus:loss=0.2", "opus:bitrate=24000", "band"])
@pytest.mark.parametrize("rate", [16000, 44100])
def test_codecs_stay_aligned(speech, chain, rate):
    speech = scipy.signal.resample_poly(speech, rate, RATE).astype(np.float32)
    assert abs(estimate_delay(apply(speech, chain, rate=rate).samples, speech, rate)) <= rate / 4000


def test_a_room_keeps_the_direct_sound_in_place(speech):
    response = np.zeros(2000, np.float32)
    response[[300, 900]] = 0.01, 0.004
    wet = apply(speech, "room", responses=[response]).samples
    assert estimate_delay(wet, speech, RATE) == 0
    assert rms(wet) == pytest.approx(rms(speech), rel=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_simulated_rooms_decay_within_their_stated_range(seed):
    from pyroomacoustics.experimental import measure_rt60

    assert 0.08 < measure_rt60(simulated_response(seed, RATE), RATE, decay_db=20) < 1.0


@pytest.mark.parametrize("effect", ["noise", "generated_noise", "music", "cries", "babble"])
def test_interference_has_the_snr_asked_for(speech, effect):
    made = apply(speech, f"{effect}:snr=-6/9")
    assert made.snr in (-6, 9)
    assert 20 * np.log10(rms(speech) / rms(made.samples / made.gain - speech)) == pytest.approx(made.snr, abs=0.01)


def test_libopus_conceals_lost_packets(speech):
    whole, lossy = (apply(speech, f"opus:loss={loss}").samples.reshape(-1, 320) for loss in (0, 0.2))
    loud = whole.std(1) > 0.03
    assert not np.allclose(whole, lossy, atol=0.02)
    assert lossy[loud].std(1).min() > 1e-3


@pytest.mark.parametrize(
    ("chain", "kind"),
    [("gain:db=-3", "clean"), ("room", "filtered"), ("amr room", "damaged"), ("no_voice noise", "absent")]
    + [("no_voice babble", "foreign"), ("other_voice amr", "foreign"), ("amr:chance=0", "clean")],
)
def test_kinds(speech, chain, kind):
    assert apply(speech, chain).kind == kind


@pytest.mark.parametrize("delay", [-700, 0, 12345])
def test_a_real_recording_loses_its_delay_and_tells_its_gain(speech, delay):
    recording = 0.3 * np.pad(speech, (max(delay, 0), 500))[max(-delay, 0) :]
    noise = np.random.default_rng(0).normal(0, 0.01, len(recording)).astype(np.float32)
    matched = match_recording(recording + noise, speech, RATE)
    assert matched.gain == pytest.approx(0.3, rel=0.1)
    assert rms(matched.samples - 0.3 * speech) < 0.011


@pytest.mark.parametrize(
    "line",
    [
        "a echo",
        "a noise:db=3",
        "a noise:snr=x",
        "a opus:loss=2",
        "a noise:snr=9..3",
        "a",
        "a pipe",
        "a pipe:command='cat",
        "a absent.py:echo",
    ],
)
def test_a_bad_condition_names_its_file(tmp_path, line):
    (path := tmp_path / "conditions").write_text(line)
    with pytest.raises(CrError, match="conditions: a: "):
        read_conditions(path)


def test_the_default_mixture_has_every_kind(speech):
    sources, rng = Sources(RATE, speech=[speech]), np.random.default_rng(0)
    kinds = {damage(speech[:8000], effects, sources, rng).kind for _, effects in read_mixture(DEFAULT_MIXTURE).values()}
    assert kinds == {"clean", "filtered", "damaged", "absent", "foreign"}


@pytest.mark.parametrize("codec", ["mp3", "aac"])
@pytest.mark.parametrize("rate", [8000, 16000, 20000, 44100])
def test_mp3_and_aac_stay_aligned_to_the_sample_and_follow_their_bit_rate(speech, codec, rate):
    speech = scipy.signal.resample_poly(speech, rate, RATE).astype(np.float32)[: rate * 7 // 8]  # ends in a syllable
    rough, fine = (apply(speech, f"{codec}:bitrate={bits}", rate=rate).samples - speech for bits in (8000, 64000))
    assert 1.5 * rms(fine) < rms(rough) and rms(fine) < 0.1 * rms(speech)
    assert rms(fine[-200:]) < 0.2 * rms(speech[-200:])


def test_a_command_may_delay_and_resample_its_output(speech, tmp_path):
    line = "a gain:db=12 pipe:chance=1,command='sox -D - -t wav -r 48000 - gain -6 pad 0.1 | cat # a,b' # it's so"
    (tmp_path / "conditions").write_text(line)
    made = damage(speech, read_conditions(tmp_path / "conditions")["a"], Sources(RATE), np.random.default_rng(0))
    np.testing.assert_allclose(made.samples, 2 * speech, atol=0.01)


@pytest.mark.parametrize(("command", "cause"), [("echo no >&2; exit 3", "status 3: no"), ("echo hi", "must print")])
def test_a_command_that_fails_is_named(speech, command, cause):
    with pytest.raises(CrError, match=f"`{command}` .*{cause}"):
        damage(speech, [parse_effect(f"pipe:command={command}")], Sources(RATE), np.random.default_rng(0))


def test_the_manuals_own_effect(speech, example, tmp_path, monkeypatch):
    monkeypatch.setitem(EFFECTS, "dropouts", None)  # so that it is removed afterwards
    del EFFECTS["dropouts"]
    path = example("local/dropouts.py", tmp_path)
    monkeypatch.setenv("CR_PLUGINS", str(path))
    made = apply(speech, "dropouts:share=0.3,ms=10")
    assert made.kind == "damaged" and np.mean(made.samples[speech != 0] == 0) == pytest.approx(0.3, abs=0.1)
    np.testing.assert_array_equal(apply(speech, f"{path}:dropouts:share=0.3,ms=10").samples, made.samples)


@pytest.mark.parametrize(("made", "cause"), [(np.zeros(3), "must return 9 samples"), (np.full(9, np.nan), "NaN")])
def test_an_effect_that_returns_nonsense_is_named(made, cause, monkeypatch):
    monkeypatch.setitem(EFFECTS, "mine", Definition(lambda signal: made, "damaged", {}, ""))
    with pytest.raises(CrError, match=f"`mine` .*{cause}"):
        apply(np.ones(9), "mine")


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(50, 20000), st.sampled_from([8000, 16000, 48000]))
def test_cries_of_any_length_make_a_sound(seed, length, rate):
    sound = cries(length, rate, np.random.default_rng(seed))
    assert (sound.shape, sound.dtype) == ((length,), np.float32)
    assert 0 < rms(sound) < np.inf
