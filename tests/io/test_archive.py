import os
import pickle
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from cr.errors import CrError
from cr.io.archive import ArchiveWriter, open_archive, read_archive

quick = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
MATRICES = {
    "1_2": np.random.default_rng(0).normal(size=(20, 5)).astype(np.float32),
    "../é$(x)": np.array([[0, 1.5e-7, -3e9]], np.float32),
    "empty": np.zeros((0, 0), np.float32),
}
VECTORS = {"a": np.array([0, 1.5], np.float32), "b": np.zeros(0, np.float32)}
INTEGERS = {"a": np.array([3, -1, 2**31 - 1], np.int32), "b": np.zeros(0, np.int32), "c": np.array([7], np.int32)}


def write(wspecifier, entries):
    with ArchiveWriter(wspecifier) as writer:
        for key, array in entries.items():
            writer.write(key, array)


def assert_same(found, expected):
    found = dict(found)
    assert list(found) == list(expected)
    for key, array in expected.items():
        assert found[key].dtype.kind == array.dtype.kind
        if array.size or found[key].size:
            assert found[key].shape == array.shape
            np.testing.assert_allclose(found[key], array, rtol=1e-5, atol=1e-6)


@pytest.mark.kaldi
@pytest.mark.parametrize("form", ["", ",t"])
@pytest.mark.parametrize(
    ("program", "entries"), [("copy-matrix", MATRICES), ("copy-vector", VECTORS), ("copy-int-vector", INTEGERS)]
)
def test_kaldi_reads_ours_and_we_read_its(sh, form, program, entries):
    write(f"ark,scp{form}:a.ark,a.scp", entries)
    sh(f"{program} scp:a.scp ark,scp{form}:b.ark,b.scp")
    for rspecifier in ("scp,s,cs:b.scp", "ark:b.ark", f"ark:{program} ark:a.ark ark{form}:- |"):
        assert_same(read_archive(rspecifier), entries)
    assert_same(open_archive("b.ark"), entries)


@pytest.mark.parametrize("form", ["", ",t"])
def test_entries_that_are_not_wanted_are_passed_over(form):
    write(f"ark,scp{form}:a.ark,a.scp", MATRICES)
    for rspecifier in ("ark:a.ark", "scp:a.scp", "ark:cat a.ark |"):
        found = dict(read_archive(rspecifier, lambda place, key: place == 1))
        assert list(found) == list(MATRICES)
        np.testing.assert_array_equal(found["../é$(x)"], MATRICES["../é$(x)"])
        assert not found["1_2"].size or form or "|" in rspecifier


@pytest.mark.kaldi
@pytest.mark.parametrize(("method", "token"), [(2, b"CM "), (3, b"CM2 "), (5, b"CM3 ")])
def test_compressed_matrices_and_ranges_as_kaldi_reads_them(sh, method, token):
    write("ark:a.ark", {"a": MATRICES["1_2"], "empty": MATRICES["empty"]})
    sh(f"copy-feats --compress=true --compression-method={method} ark:a.ark ark:c.ark")
    assert token in Path("c.ark").read_bytes()
    Path("c.scp").write_text(
        "all c.ark:2\nrows c.ark:2[3:7]\nboth c.ark:2[0:0,1:3]\ncols c.ark:2[:,4:4]\nover c.ark:2[18:21]\n"
    )
    for source in ("scp:c.scp", "ark:c.ark"):
        assert_same(read_archive(source), dict(read_archive(f"ark:copy-feats {source} ark:- |")))


@pytest.mark.kaldi
def test_double_matrices(sh):
    write("ark:| compute-cmvn-stats ark:- ark:stats.ark", {"a": MATRICES["1_2"]})
    stats = open_archive("stats.ark")["a"]
    assert stats.dtype == np.float64
    np.testing.assert_allclose(stats[0], [*MATRICES["1_2"].sum(0), 20], rtol=1e-5)


def test_files_with_any_name():
    with ArchiveWriter.to_files("| a,b:1[0:1] |", "a b.scp") as writer:
        writer.write("a", np.eye(2))
    for archive in (open_archive("a b.scp"), open_archive("| a,b:1[0:1] |")):
        assert_same(archive, {"a": np.eye(2)})
        assert archive.get("b") is None
        with pytest.raises(CrError, match="no entry for b"):
            archive["b"]


def test_untidy_text():
    Path("a").write_bytes(b"\xef\xbb\xbfm  [\r\n 0 1.5\r\n 2 3 ]\r\n\r\nv\t[ 0 1e-3 ]\r\ni 1 2\r\nnone \r\nj 3")
    expected = {"m": [[0, 1.5], [2, 3]], "v": [0, 1e-3], "i": [1, 2], "none": np.zeros(0, int), "j": [3]}
    assert_same(read_archive("ark,t:a"), {key: np.array(value) for key, value in expected.items()})


def test_nothing_in_an_archive_or_its_scp_runs():
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    Path("a.ark").write_bytes(b"a PKL" + pickle.dumps(Payload()))
    Path("a.scp").write_text("a a.ark:2\nb mkdir ran |\n")
    for rspecifier in ("ark:a.ark", "scp:a.scp"):
        with pytest.raises(CrError):
            list(read_archive(rspecifier))
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a \0BFM " + struct.pack("<bibi", 4, 2**31 - 1, 4, 2**31 - 1), "absurd"),
        (b"a \0BFM " + struct.pack("<bibi", 4, -1, 4, -1), "absurd"),
        (b"a \0BCM " + struct.pack("<ffii", 0, 1, 2**30, 2**30), "absurd"),
        (b"a \0B\4" + struct.pack("<i", 2**29), "truncated"),
        (b"a [\n 1 2\n", "truncated"),
        (b"a [\n 1 2\n 3 ]\n", "not a Kaldi matrix"),
        (b"a 1\na 2\n", "duplicate id a"),
    ],
)
def test_bad_archives(content, cause):
    Path("a.ark").write_bytes(content)
    with pytest.raises(CrError, match=f"a.ark.*{cause}"):
        list(read_archive("ark:a.ark"))


def test_a_bad_entry_is_named_after_the_others_or_skipped_with_p(sh, caplog):
    write("ark,scp:a.ark,a.scp", INTEGERS)
    sh("sed -i '1a gone nowhere.ark:3' a.scp; head -c -2 a.ark > cut.ark")
    found = []
    with pytest.raises(CrError, match="gone"):
        found.extend(key for key, _ in read_archive("scp:a.scp"))
    assert found == list(dict(read_archive("scp,p:a.scp"))) == ["a", "b", "c"]
    assert list(dict(read_archive("ark,p:cut.ark"))) == ["a", "b"]
    assert "cut.ark: c: is truncated" in caplog.text


@pytest.mark.parametrize("specifier", ["a.ark", "ark:", "ark,x:a", "ark,scp:a", "scp:a"])
def test_bad_specifiers(specifier):
    with pytest.raises(CrError):
        ArchiveWriter(specifier)
    with pytest.raises(CrError):
        list(read_archive(specifier))


def test_failing_pipes():
    with pytest.raises(CrError, match="status 3: why"):
        list(read_archive("ark:(echo why >&2; exit 3) | cat |"))
    with pytest.raises(CrError, match="status 4"):
        write("ark:| exit 4", {"a": np.zeros((999, 99))})


def test_an_interrupted_writer_leaves_the_old_files():
    write("ark,scp:a.ark,a.scp", VECTORS)
    with pytest.raises(KeyboardInterrupt), ArchiveWriter("ark,scp:a.ark,a.scp") as writer:
        writer.write("z", np.eye(3))
        raise KeyboardInterrupt
    assert sorted(os.listdir()) == ["a.ark", "a.scp"]
    assert_same(open_archive("a.scp"), VECTORS)


@quick
@given(arrays(np.float32, array_shapes(max_dims=2)) | arrays(np.int32, st.integers(0, 5)), st.sampled_from("tb"))
def test_round_trip(array, form):
    write(f"ark,{form}:a", {"k": array})
    np.testing.assert_array_equal(open_archive("a")["k"], array, strict=True)


@quick
@given(st.sampled_from("tb"), st.integers(0, 60), st.integers(0, 9), st.binary(max_size=5))
def test_damage_gives_arrays_or_a_clear_error(form, start, length, junk):
    write(f"ark,{form}:a", {"m": np.eye(2), **INTEGERS})
    content = Path("a").read_bytes()
    Path("a").write_bytes(content[:start] + junk + content[start + length :])
    with suppress(CrError):
        assert all(array.ndim in (1, 2) for _, array in read_archive("ark:a"))


@pytest.mark.kaldi
@pytest.mark.parametrize("options", ["scp,ark", "scp,t,ark", "ark,ark,scp", "ark,scp,t,b", "b,ark,t,scp"])
def test_the_order_of_options_means_what_it_does_to_kaldi(sh, options):
    write("ark:in.ark", INTEGERS)
    sh(f"copy-int-vector ark:in.ark {options}:kaldi1,kaldi2 || true")
    if Path("kaldi1").exists():
        write(f"{options}:ours1,ours2", INTEGERS)
        assert Path("ours1").read_bytes() == Path("kaldi1").read_bytes()
    else:
        with pytest.raises(CrError, match="before scp"):
            write(f"{options}:ours1,ours2", INTEGERS)
        assert os.listdir() == ["in.ark"]
