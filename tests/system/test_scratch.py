"""Temporary folders go with the process that made them, however it ends."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.provider import Provider
from tests.support.trial import write_stock_sweep

_HOLDER = """
from sweepbench.system import scratch
print(scratch.new_folder("test"), flush=True)
input()
"""
_NAMER = """
from sweepbench.system import scratch
with scratch.named_folder("job") as folder:
    print(folder, flush=True)
    input()
"""
_ADOPTER = """
import pathlib, tempfile
from sweepbench.system import scratch
scratch.adopt(folder := pathlib.Path(tempfile.mkdtemp()))
print(folder, flush=True)
input()
"""


@contextmanager
def holder(temporary, code=_HOLDER):
    with subprocess.Popen(
        [sys.executable, "-c", code],
        env=os.environ | {"TMPDIR": str(temporary)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield process, Path(process.stdout.readline().strip())


def test_a_killed_process_loses_its_folders_and_a_living_one_keeps_them(tmp_path):
    with holder(tmp_path) as (victim, lost), holder(tmp_path) as (survivor, kept):
        victim.kill()
        victim.wait()
        assert lost.is_dir()
        with holder(tmp_path) as (newcomer, _):
            assert not lost.exists()
            newcomer.communicate("\n")
        assert kept.is_dir()
        survivor.communicate("\n")
    assert list(tmp_path.iterdir()) == []


def test_a_named_folder_is_never_shared_and_a_killed_holders_is_made_anew(tmp_path):
    with holder(tmp_path, _NAMER) as (victim, first), holder(tmp_path, _NAMER) as (other, second):
        (first / "work").touch()
        victim.kill()
        victim.wait()
        with holder(tmp_path, _NAMER) as (heir, again):
            assert (again, (again / "work").exists(), second.is_dir()) == (first, False, True)
            heir.communicate("\n")
        other.communicate("\n")
    assert first != second
    assert list(tmp_path.iterdir()) == []


def test_an_adopted_folder_goes_with_the_others(tmp_path):
    with holder(tmp_path, _ADOPTER) as (victim, lost), holder(tmp_path, _ADOPTER) as (other, kept):
        victim.kill()
        victim.wait()
        assert lost.is_dir()
        with holder(tmp_path) as (newcomer, _):
            newcomer.communicate("\n")
        assert (lost.exists(), kept.exists()) == (False, True)
        other.communicate("\n")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_plan_works_where_there_are_no_file_locks(tmp_path):
    with Provider() as provider:
        spec = write_stock_sweep(tmp_path / "study", provider, 3)
    (temporary := tmp_path / "temporary").mkdir()
    code = "import runpy, sys; sys.modules['fcntl'] = None\n"
    code += "runpy.run_module('sweepbench', run_name='__main__')"
    done = subprocess.run(
        [sys.executable, "-c", code, "plan", spec],
        env=os.environ | {"TMPDIR": str(temporary)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "3 jobs" in done.stdout
    assert list(temporary.iterdir()) == []


def test_a_link_with_such_a_name_is_not_followed(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes").touch()
    (tmp_path / "sweepbench-process-link").symlink_to(tmp_path / "mine")
    with holder(tmp_path) as (process, _):
        process.communicate("\n")
    assert (tmp_path / "mine/notes").exists()
