"""How often a command that follows work asks for its progress."""

import pytest

from sweepbench.db.queue.progress import seconds_between_polls


@pytest.mark.parametrize(("took", "pause"), [(0.001, 0.3), (0.2, 6), (12, 10), (3600, 10)])
def test_a_slow_count_is_made_less_often_but_an_outage_does_not_prolong_the_wait(took, pause):
    assert seconds_between_polls(took) == pytest.approx(pause)
