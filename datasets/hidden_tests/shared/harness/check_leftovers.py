"""Runs for every task: the agent is told to remove its scratch files.

A new module, test or note may be part of the work, so only names that can mean nothing else count.
"""

import re

from harness.project import AFTER, BEFORE

_SCRATCH = re.compile(r"(\.(bak|backup|orig|rej|tmp|swp)|~)$|(^|/)(scratch|tmp)[/._]")


def test_no_backup_or_scratch_file_is_left():
    if left := sorted(path for path in AFTER.keys() - BEFORE.keys() if _SCRATCH.search(path)):
        raise AssertionError(f"Scratch files were left in the project: {', '.join(left)}.")
