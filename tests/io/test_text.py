from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cr.errors import CrError
from cr.io.options import format_options, load_options
from cr.io.text import read_table, write_table

quick = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)


@dataclass(frozen=True)
class Options:
    num_bins: int = 23
    scale: float = 0.5
    verbose: bool = False
    name: str = "a"


def test_untidy_tables():
    Path("t").write_bytes("\ufeff13_1\ta  b \r\n\r\n  1_2 é\r\nempty".encode())
    assert read_table("t") == {"13_1": "a  b", "1_2": "é", "empty": ""}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"a 1\n\na 2\n", "t:3: duplicate id a"), (b"a \xe9\n", "not UTF-8"), ("a b".encode("utf-16-le"), "not UTF-8")],
)
def test_bad_tables(content, cause):
    Path("t").write_bytes(content)
    with pytest.raises(CrError, match=cause):
        read_table("t")


@pytest.mark.parametrize("table", [{"a b": "x"}, {"": "x"}, {"a": "x\nb y"}, {"a": "\udce9"}])
def test_entries_that_would_not_read_back_are_refused(table):
    with pytest.raises(CrError):
        write_table("t", table)
    assert not Path("t").exists()


@quick
@given(st.dictionaries(words, st.lists(words, max_size=3).map(" ".join)))
def test_tables_round_trip_in_the_order_of_c_sort(table):
    write_table("t", table)
    assert read_table("t") == table
    lines = Path("t").read_bytes().splitlines()
    assert lines == sorted(lines)


def test_untidy_option_files():
    Path("c").write_bytes(
        b"\xef\xbb\xbf# top\r\n--num_bins=1\r\n\r\n\t--num-bins=40  # why\r\n--verbose\r\n--name='a b=c'"
    )
    assert load_options(Options, "c") == Options(40, 0.5, True, "a b=c")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--num-bin=3", "did you mean --num-bins"),
        ("--num-bins=1.5", "whole number"),
        ("--scale=nan", "finite"),
        ("--scale=0,5", "finite"),
        ("--verbose=maybe", "true or false"),
        ("--scale 3", "c:1: expected --name=value"),
    ],
)
def test_bad_options(line, cause):
    Path("c").write_text(line)
    with pytest.raises(CrError, match=cause):
        load_options(Options, "c")


@quick
@given(
    st.builds(
        Options, st.integers(), st.floats(-1e30, 1e30), st.booleans(), words.filter(lambda w: not set(w) & set("#'\""))
    )
)
def test_options_round_trip(options):
    Path("c").write_bytes(format_options(options).encode())
    assert load_options(Options, "c") == options
