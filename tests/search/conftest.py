import pytest

from tests.search.harness import Sweep


@pytest.fixture
def sweep(db, tmp_path):
    return Sweep(db, tmp_path)
