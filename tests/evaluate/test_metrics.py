import numpy as np
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

from cr.errors import CrError
from cr.evaluate.cache import Cache
from cr.evaluate.dnsmos import WINDOW, pack
from cr.evaluate.grammar import Grammar
from cr.evaluate.metrics import choose_metrics
from cr.evaluate.signal_metrics import MEASURES, log_spectral_distance, scale_invariant_sdr, set_level
from cr.evaluate.summary import Estimate, Utterance, estimate


def compare_signals(reference, signal):
    return {name: metric.score(reference, signal) for name, metric in choose_metrics(list(MEASURES)).items()}


def test_si_sdr_is_the_snr_at_any_gain():
    clean, noise = np.random.default_rng(0).standard_normal((2, 16000))
    assert scale_invariant_sdr(clean, -3 * (clean + 0.1 * noise)) == pytest.approx(20, abs=0.2)


def test_noise_worsens_every_measure(voice):
    clean = voice(0)
    noise = np.random.default_rng(0).standard_normal(len(clean)).astype(np.float32)
    same, light, heavy = (compare_signals(clean, clean + gain * noise) for gain in (0, 0.003, 0.1))
    assert same == pytest.approx(
        {"estoi": 1, "pesq": 4.64, "lsd": 0, "high_lsd": 0, "stoi": 1, "si_sdr": 100}, abs=0.01
    )
    assert light["estoi"] > heavy["estoi"] and light["pesq"] > heavy["pesq"] and light["lsd"] < heavy["lsd"]


def test_doubling_is_six_decibels():
    noise = np.random.default_rng(0).standard_normal(16000)
    assert log_spectral_distance(noise, 2 * noise) == pytest.approx(6.02, abs=0.01)


@pytest.mark.parametrize("length", [0, 100, 512, 3000])
def test_short_signals_have_no_estoi_or_pesq(voice, length):
    scores = compare_signals(voice(0)[2000:][:length], voice(1)[2000:][:length])
    assert scores["estoi"] is None and scores["pesq"] is None


def test_silence_has_no_scores(voice):
    silence = set_level(np.zeros_like(voice(0)))
    assert {*compare_signals(voice(0), silence).values(), *compare_signals(silence, voice(0)).values()} == {None}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 2 * WINDOW), max_size=20))
def test_packs_hold_everything_once_and_fit(lengths):
    groups = pack(lengths)
    assert sum(groups, []) == list(range(len(lengths)))
    assert all(len(group) == 1 or sum(lengths[i] for i in group) <= WINDOW for group in groups)


def rows(values):
    return {str(i): Utterance(str(i), scores={"m": value}) for i, value in enumerate(values)}


def test_the_interval_is_students_and_skips_what_is_missing():
    values = [1.0, 2.5, 4.0, 3.0]
    low, high = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    margin = pytest.approx((high - low) / 2)
    assert estimate(rows([*values, None]), "m") == Estimate(2.625, margin, 4, 1, 4, "4 utterances")
    assert estimate(rows([None]), "m") == Estimate(None, None, 0, 1)


def test_a_pack_is_one_observation():
    packed = rows([1.0, 1.0, 2.0, 2.0, 4.0, 4.0])
    for key, row in packed.items():
        row.packs["m"] = str(int(key) // 2)
    assert estimate(packed, "m").margin == pytest.approx(estimate(rows([1.0, 2.0, 4.0]), "m").margin)
    assert estimate(packed, "m").over == "3 groups of joined utterances"


def test_error_rates_are_pooled_over_words():
    scored = rows([100.0, 0.0])
    scored["1"].weights["m"] = 9
    assert estimate(scored, "m").mean == 10


def test_grammar(tmp_path):
    (tmp_path / "grammar").write_bytes(b"\xef\xbb\xbf# note\r\nbin\tlay # verbs\r\n\r\n*A b\r\n* one two")
    grammar = Grammar.load(tmp_path / "grammar")
    assert grammar == Grammar((("bin", "lay"), ("a", "b"), ("one", "two")), (1, 2))
    assert grammar.accepts("BIN a two") and not grammar.accepts("bin a") and not grammar.accepts("bin c two")
    assert grammar.accuracies("BIN A two", "bin b two") == pytest.approx({"words": 200 / 3, "keywords": 50})


@pytest.mark.parametrize(("content", "cause"), [("", "no slots"), ("a\n*\n", ":2: this slot has no words")])
def test_bad_grammars(tmp_path, content, cause):
    (tmp_path / "grammar").write_text(content)
    with pytest.raises(CrError, match=cause):
        Grammar.load(tmp_path / "grammar")


def test_jobs_that_share_a_cache_get_each_others_results(tmp_path):
    first, second = Cache(tmp_path), Cache(tmp_path)
    assert first.many([("a",), ("b",), ("a",)], lambda new: [None, 2][: len(new)]) == [None, 2, None]
    second.one(("c",), lambda: 3)
    for cache in (first, second):
        cache.save()
    for cache in (first, second, Cache(tmp_path)):
        cache.load()
        assert cache.many([("a",), ("b",), ("c",)], pytest.fail) == [None, 2, 3]
