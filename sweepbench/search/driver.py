"""Hands stored results to a sweep's policy, and carries out what it decides."""

import logging
import math
import time
from collections.abc import Hashable, Mapping, Sequence

from sqlalchemy.exc import DBAPIError

from sweepbench.db import searches, sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs import submission
from sweepbench.db.inputs.stored_study import StoredStudy
from sweepbench.db.searches import JobOrder, StoredCell
from sweepbench.search.policy import CellResults, Policy
from sweepbench.search.registry import policy_of
from sweepbench.spec.seeded import seeded_order

log = logging.getLogger(__name__)

# When many searches are due at once, the rest wait a tick, so that other sweeps' jobs are sent.
_SECONDS_TO_DECIDE = 0.25


def advance_sweeps(tx: Transaction) -> list[str]:
    """One tick's decisions. Returns the sweeps that have just finished. `tx` is in autocommit."""
    tx.run("BEGIN")
    sweep_ids = sweeps.lock_active(tx)
    _decide_due_searches(tx, sweep_ids, until=time.monotonic() + _SECONDS_TO_DECIDE)
    finished = sweeps.finish_if_done(tx, sweep_ids)
    tx.run("COMMIT")
    return finished


def reconsider(tx: Transaction, sweep_id: int, cause: str) -> None:
    """Decide afresh, because outcomes have changed. The caller holds the sweep's lock.

    Jobs that are no longer skipped cost money, so a finished sweep is paused until the user
    resumes it. `cause` begins its reason, as in "under the adopted judge".
    """
    if policy := policy_of(StoredStudy.load(tx, sweep_id)):
        sweeps.reconsider_skips(tx, sweep_id)
        _decide_due_searches(tx, [sweep_id])
        sweeps.pause_if_reopened(tx, sweep_id, f"{cause}, {policy.noun} skips fewer jobs.")


def revise_answer(tx: Transaction, job_id: int) -> None:
    """Work a goal's answer out again, since a label has changed this job's outcome.

    It starts no job: if the answer needs more runs, it stays unsettled until the sweep is resumed.
    The caller holds the sweep's lock.
    """
    for sweep_id, search, is_at_rest in searches.reopen_answered(tx, job_id):
        if is_at_rest:  # Otherwise the scheduler decides, when the jobs under way have ended.
            _decide(tx, StoredStudy.load(tx, sweep_id), search, opens_looks=False)


def restart_searches(tx: Transaction, sweep_id: int) -> None:
    """For a sweep that has new jobs or another policy. The caller holds the sweep's lock."""
    sweeps.reconsider_skips(tx, sweep_id)
    assign_searches(tx, StoredStudy.load(tx, sweep_id))
    _decide_due_searches(tx, [sweep_id])


def assign_searches(tx: Transaction, study: StoredStudy) -> None:
    """Put every cell in a search and every job in a look.

    A sweep that has grown has more tasks or repeats to order, so older jobs may change looks.
    """
    if (policy := policy_of(study)) is None:
        searches.forget(tx, study.id)
        return
    numbers: dict[Hashable, int] = {}
    number_by_cell = {
        stored.id: numbers.setdefault(policy.search_of(stored.cell), len(numbers))
        for stored in searches.cells_of(tx, study.id)
    }
    searches.begin(tx, number_by_cell)
    datasets: dict[str, dict[str, int]] = {}
    for dataset, task_id, key in submission.tasks_of(tx, study.id):
        datasets.setdefault(dataset, {})[task_id] = key
    for dataset, keys in datasets.items():
        repeats = searches.count_repeats(tx, study.id, dataset)
        order = job_order(policy, keys, repeats, study.spec.seed)
        searches.assign_looks(tx, study.id, dataset, order)


def job_order(policy: Policy | None, keys: Mapping[str, int], repeats: int, seed: int) -> JobOrder:
    """`keys` holds the key of each of a dataset's tasks, by its id."""
    if policy is None:
        return JobOrder()
    ranks = {keys[task_id]: rank for rank, task_id in enumerate(seeded_order(keys, seed))}
    return JobOrder(ranks, [0, *policy.look_ends(len(keys) * repeats)[:-1]])


def read_results(db: Database | Transaction, cells: Sequence[StoredCell]) -> list[CellResults]:
    """Only right while none of their jobs is queued or running."""
    looks = searches.complete_looks(db, [stored.id for stored in cells])
    return [CellResults(stored.cell, stored.is_control, *looks[stored.id]) for stored in cells]


def _decide_due_searches(tx: Transaction, sweep_ids: list[int], until: float = math.inf) -> None:
    study = None
    for sweep_id, search in searches.due(tx, sweep_ids):
        if study is None or study.id != sweep_id:
            study = StoredStudy.load(tx, sweep_id)
        _decide(tx, study, search)
        if time.monotonic() > until:
            break


def _decide(tx: Transaction, study: StoredStudy, search: int, *, opens_looks: bool = True) -> None:
    policy, cells = policy_of(study), searches.cells_of(tx, study.id, search)
    assert policy is not None
    try:
        decision = policy.decide(read_results(tx, cells))
    except DBAPIError:
        raise
    except Exception as error:
        # One sweep's unreadable data must not stop the scheduler of every sweep.
        log.exception("%s of %s could not decide", policy.noun, study.spec.name)
        sweeps.pause(tx, study.id, f"{policy.noun} could not decide ({error!r:.200}).")
        return
    ids = {stored.cell: stored.id for stored in cells}
    for new in decision.new_cells:
        sweeps.add_axis_value(tx, study.id, new.axis, new.value)
        ids[new.cell] = searches.copy_cell(tx, ids[new.like], new.cell)
    goes_on = bool(decision.next_looks)
    searches.update_cells(
        tx,
        list(ids.values()),
        open_looks=[decision.next_looks.get(cell, 0) if opens_looks else 0 for cell in ids],
        searching=[goes_on and cell not in decision.retired for cell in ids],
        answers=[decision.answers.get(cell) for cell in ids],
    )
    # A label given in mid-race can bring back a set-up that was dropped.
    if goes_on and opens_looks:
        searches.reopen_skipped(tx, study.id, [ids[cell] for cell in decision.next_looks])
    if stopped := [ids[cell] for cell in (decision.stopped if goes_on else ids)]:
        searches.skip_pending(tx, stopped, policy.skip_reason, policy.skip_detail)
