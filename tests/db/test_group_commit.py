"""Replies that arrive together share a commit, and nothing else."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal
from uuid import uuid4

import pytest
from sqlalchemy.exc import IntegrityError

from sweepbench.db import budget, journal
from sweepbench.db.journal import Account, JournalEntry
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401

THREADS, ROUNDS = 6, 10
COUNTS = ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens")


def an_entry(cents):
    return JournalEntry(
        id=uuid4(),
        request_hash="hash",
        occurrence=0,
        rejected=False,
        **dict.fromkeys(COUNTS, 2**40),
        cost_usd=Decimal(cents) / 100 + Decimal("1e-20"),
        latency_ms=0.1 + 0.2,
        wait_ms=1e-9,
        tries=1,
        served_model='"é\\',
        response=bytes(range(256)),
    )


@pytest.fixture
def account(sweep):
    sweep.submit(tasks=1)
    with sweep.db.transaction() as tx:
        budget.set_limit(tx, sweep.id, 1000)
    [(job_id, model_id)] = sweep.db.run(
        """
        SELECT j.id, c.model_id FROM store.jobs j JOIN store.cells c ON c.id = j.cell_id
        WHERE c.sweep_id = %(id)s
        """,
        id=sweep.id,
    )
    return Account(sweep_id=sweep.id, model_id=model_id, role="agent", job_id=job_id, attempt=1)


def write_together(db, accounts_and_entries):
    barrier = threading.Barrier(THREADS)

    def write(account, entry):
        assert budget.reserve_if_it_fits(db, account, entry.id, Decimal(1), 60)
        barrier.wait()
        journal.write(db, account, entry, settle=True)

    with ThreadPoolExecutor(THREADS) as pool:
        return [pool.submit(write, *each) for each in accounts_and_entries]


def test_each_reply_of_a_group_is_stored_whole_and_charged_once(sweep, account):
    db, entries = sweep.db, [an_entry(cents) for cents in range(THREADS * ROUNDS)]
    for write in write_together(db, [(account, entry) for entry in entries]):
        write.result()
    journal.write(db, account, entries[1], settle=True)

    assert sorted(journal.read(db, account), key=lambda entry: entry.cost_usd) == entries
    [(commits, charged, reserved)] = db.run(
        """
        SELECT (SELECT count(DISTINCT xmin::text) FROM store.calls WHERE job_id = %(job_id)s),
               charged_usd, (SELECT count(*) FROM store.reservations WHERE job_id = %(job_id)s)
        FROM store.budgets WHERE sweep_id = %(sweep_id)s
        """,
        **vars(account),
    )
    assert (charged, reserved) == (sum(entry.cost_usd for entry in entries), 0)
    assert commits < len(entries)


def test_a_refused_reply_takes_no_other_with_it(sweep, account):
    accounts = [replace(account, job_id=-1), *[account] * (THREADS - 1)] * ROUNDS
    writes = write_together(sweep.db, [(each, an_entry(1)) for each in accounts])

    refused = [isinstance(write.exception(), IntegrityError) for write in writes]
    assert refused == [each.job_id == -1 for each in accounts]
    assert len(journal.read(sweep.db, account)) == (THREADS - 1) * ROUNDS
