import pytest

from tests.bundled.replay import Player


@pytest.fixture(scope="module")
def player():
    playing = Player()
    with playing.provider:
        yield playing
