"""Temporary folders go with the process that made them, however it ends."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

_HOLDER = "from sweepbench import scratch; print(scratch.new_folder('test'), flush=True); input()"


@contextmanager
def holder(temporary):
    with subprocess.Popen(
        [sys.executable, "-c", _HOLDER],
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


def test_a_link_with_such_a_name_is_not_followed(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes").touch()
    (tmp_path / "sweepbench-process-link").symlink_to(tmp_path / "mine")
    with holder(tmp_path) as (process, _):
        process.communicate("\n")
    assert (tmp_path / "mine/notes").exists()
