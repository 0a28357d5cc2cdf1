"""A report's samples are read on two connections, and must still be of one judge."""

from itertools import count
from types import SimpleNamespace

import pytest

from sweepbench.db.reading import samples


@pytest.mark.parametrize("adopted_before_statement", range(5))
def test_a_judge_that_is_adopted_during_a_read_scores_all_cells_or_none(adopted_before_statement):
    statements = count()

    def run(statement, cells):
        revision = 1 + (next(statements) >= adopted_before_statement)
        return [(cell, revision) for cell in cells] if "store.jobs" in statement else [(revision,)]

    rows = dict(samples._read_in_halves(SimpleNamespace(run=run), [1, 2, 3]))

    assert sorted(rows) == [1, 2, 3]
    assert len(set(rows.values())) == 1
