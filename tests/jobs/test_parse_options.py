from pathlib import Path

import pytest


@pytest.fixture
def parse(utils, call):
    script = """set -euo pipefail; nj=2; work_dir=; dense=false; help_message=Usage; . "$0"
                printf '%s|' "$nj" "$work_dir" "$dense" "$@" """
    return lambda *arguments: call("bash", "-c", script, utils / "parse_options.sh", *arguments)


def test_defaults_and_help(parse):
    assert parse().stdout == "2||false|"
    assert parse("--help").stdout == "Usage\n"


def test_values_stay_text(parse):
    value = "a 'b' \"$(echo c)\" `d` *=%s\\n"
    assert parse("--work-dir", value, "--dense=true", "x y", "--nj").stdout == f"2|{value}|true|x y|--nj|"


def test_the_command_line_beats_a_config_file(parse):
    Path("conf").write_bytes(b'\xef\xbb\xbf# note\r\nnj=8\r\n\r\n--dense=true  # why\r\nwork_dir="$(x) #y"')
    assert parse("--nj", "4", "--config", "conf").stdout == "4|$(x) #y|true|"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--speed 3", "unknown option --speed"),
        ("--speed", "unknown option --speed"),
        ("--PATH x", "unknown option --PATH"),
        ("--nj[0] x", "unknown option"),
        ("--nj", "needs a value"),
        ("--dense yes", "true or false"),
        ("--config absent", "absent: cannot read"),
        ("--config conf", "conf:2: expected name=value"),
    ],
)
def test_mistakes_get_one_line(parse, arguments, cause):
    Path("conf").write_text("nj=1\nnj 2\n")
    result = parse(*arguments.split())
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr and result.stderr.count("\n") == 1
