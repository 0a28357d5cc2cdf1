from itertools import count

import pytest

from tests.support.traces import Imported, write


@pytest.fixture
def imported(tmp_path):
    """Imports records, or files, into a new folder."""
    numbers = count()

    def run(records=None, *, files=None, **options):
        number = next(numbers)
        files = files or [write(tmp_path / f"traces{number}.jsonl", records)]
        return Imported(files, tmp_path / f"out{number}", **options)

    return run
