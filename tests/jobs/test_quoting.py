import os
import subprocess
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cr.jobs.quoting import job_command, job_path


@pytest.mark.parametrize(
    ("argument", "quoted"),
    [
        ("|", "|"),
        ("2>&1", "2>&1"),
        ("$HOME/a.JOB.*", "$HOME/a.7.*"),
        ("ark:gunzip -c ali.JOB.gz|", '"ark:gunzip -c ali.7.gz|"'),
        ('{print "a" $1}', "'{print \"a\" $1}'"),
        ("", '""'),
    ],
)
def test_the_rules_of_run_pl(argument, quoted):
    assert job_command([argument], "JOB", 7) == quoted


def test_a_stray_file_does_not_stop_numbering(tmp_path):
    (tmp_path / "a.JOB.log").touch()
    assert job_path(f"{tmp_path}/a.JOB.log", "JOB", 7) == f"{tmp_path}/a.7.log"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from([*"a é'\"$`\\*;&|,:=#~\n", "JOB", "$(x)"]), min_size=1, max_size=6).map("".join))
def test_any_existing_folder_reaches_the_command_unchanged(name):
    with tempfile.TemporaryDirectory() as root:
        folder = f"{root}/{name}"
        os.mkdir(folder)
        command = job_command(["printf", "%s@", folder, f"ark,scp:{folder}/JOB.ark,{folder}/JOB.scp"], "JOB", 7)
        printed = subprocess.check_output(["bash", "-c", command], text=True, cwd=root)
    assert printed == f"{folder}@ark,scp:{folder}/7.ark,{folder}/7.scp@"
