import os
import time

import pytest
from harness.running import output_of

AGES_IN_DAYS = {"a.log": 40, "b.log": 31, "c.log": 10, "d.log": 0, "e.txt": 90}


@pytest.mark.parametrize(
    ("flags", "verb", "old"),
    [
        (["--dry-run"], "would delete", ["a.log", "b.log"]),
        (["--dry-run", "--days", "5"], "would delete", ["a.log", "b.log", "c.log"]),
        ([], "deleted", ["a.log", "b.log"]),
        (["--days", "35"], "deleted", ["a.log"]),
    ],
)
def test_what_is_printed_and_deleted(tmp_path, flags, verb, old):
    for name, days in AGES_IN_DAYS.items():
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time.time() - days * 86400,) * 2)

    printed = output_of("python", "scripts/prune_logs.py", *flags, tmp_path)

    assert printed.splitlines() == [f"{verb} {tmp_path / name}" for name in old]
    gone = AGES_IN_DAYS.keys() - {path.name for path in tmp_path.iterdir()}
    assert sorted(gone) == ([] if "--dry-run" in flags else old)
