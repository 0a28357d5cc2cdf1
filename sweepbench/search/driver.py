"""Hands stored results to the policies, and carries out what they decide."""

import time
from collections.abc import Hashable, Mapping

from sweepbench.db import searches as goals
from sweepbench.db import sweeps
from sweepbench.db.connection import Transaction
from sweepbench.db.inputs import submission
from sweepbench.db.queue import stop_rule
from sweepbench.db.queue.stop_rule import DueGate
from sweepbench.db.searches import JobOrder, StoredCell
from sweepbench.search.policy import CellResults, Policy, look_ends
from sweepbench.search.registry import policy_of
from sweepbench.search.stop_below import stops_larger_counts
from sweepbench.spec.grid.goal import Goal
from sweepbench.spec.seeded import seeded_order

# When many searches are due at once, the rest wait a tick, so that other sweeps' jobs are sent.
_SECONDS_TO_DECIDE = 0.25


def advance_sweeps(tx: Transaction) -> list[str]:
    """One tick's decisions. Returns the sweeps that have just finished. `tx` is in autocommit."""
    tx.run("BEGIN")
    sweep_ids = stop_rule.lock_active_sweeps(tx)
    _decide(tx, sweep_ids, until=time.monotonic() + _SECONDS_TO_DECIDE)
    finished = stop_rule.finish_if_done(tx, sweep_ids)
    tx.run("COMMIT")
    return finished


def reconsider(tx: Transaction, sweep_id: int, cause: str) -> None:
    """Decide afresh, because outcomes have changed. The caller holds the sweep's lock.

    Jobs that are no longer skipped cost money, so a finished sweep is paused to wait for the
    user's word. `cause` begins its reason, as in "under the adopted judge".
    """
    sweeps.reconsider_skips(tx, sweep_id)
    _decide(tx, [sweep_id])
    rule = "stop_below" if sweeps.load(tx, sweep_id).spec.goal is None else "the goal"
    sweeps.pause_if_reopened(tx, sweep_id, f"{cause}, {rule} skips fewer jobs.")


def set_goal(tx: Transaction, sweep_id: int, goal: Goal | None, seed: int) -> None:
    """Put every cell in a search and every job in a look. The caller holds the sweep's lock.

    A sweep that has grown has more tasks or repeats to order, so older jobs may change looks.
    """
    if goal is None:
        goals.forget(tx, sweep_id)
        return
    policy = policy_of(goal)
    numbers: dict[Hashable, int] = {}
    searches = {
        stored.id: numbers.setdefault(policy.search_of(stored.cell), len(numbers))
        for stored in goals.cells_of(tx, sweep_id)
    }
    goals.begin_searches(tx, searches)
    datasets: dict[str, dict[str, int]] = {}
    for dataset, task_id, key in submission.tasks_of(tx, sweep_id):
        datasets.setdefault(dataset, {})[task_id] = key
    for dataset, keys in datasets.items():
        order = job_order(goal, keys, goals.count_repeats(tx, sweep_id, dataset), seed)
        goals.assign_looks(tx, sweep_id, dataset, order)
    _decide(tx, [sweep_id])


def job_order(goal: Goal | None, keys: Mapping[str, int], repeats: int, seed: int) -> JobOrder:
    """`keys` holds the key of each of a dataset's tasks, by its id."""
    if goal is None:
        return JobOrder()
    ranks = {keys[task_id]: rank for rank, task_id in enumerate(seeded_order(keys, seed))}
    return JobOrder(ranks, [0, *look_ends(policy_of(goal), len(keys) * repeats)[:-1]])


def _decide(tx: Transaction, sweep_ids: list[int], until: float = float("inf")) -> None:
    # Each pass decides one more domain count.
    while due := stop_rule.due_gates(tx, sweep_ids):
        for gate in due:
            stop_rule.set_gate(tx, gate.cell_id, "skipped" if _is_stopped(tx, gate) else "open")
    # On every tick, since a job that was under way when its cell was skipped may come back.
    stop_rule.skip_behind_gates(tx, sweep_ids)

    policies: dict[int, Policy] = {}
    for sweep_id, search in goals.due_searches(tx, sweep_ids):
        if sweep_id not in policies:
            goal = sweeps.load(tx, sweep_id).spec.goal
            assert goal is not None
            policies[sweep_id] = policy_of(goal)
        _take_a_look(tx, policies[sweep_id], sweep_id, search)
        if time.monotonic() > until:
            break


def _is_stopped(tx: Transaction, gate: DueGate) -> bool:
    if gate.before_id is None:
        return False
    return gate.before_gate == "skipped" or stops_larger_counts(
        stop_rule.outcomes_of(tx, gate.before_id), gate.stop_below
    )


def _take_a_look(tx: Transaction, policy: Policy, sweep_id: int, search: int) -> None:
    cells = goals.cells_of(tx, sweep_id, search)
    decision = policy.decide([_results(tx, stored) for stored in cells])
    goes_on = bool(decision.next_looks)
    for stored in cells:
        goals.update_cell(
            tx,
            stored.id,
            open_look=decision.next_looks.get(stored.cell, 0),
            searching=goes_on,
            answer=decision.answers.get(stored.cell),
        )
    # A label given in mid-race can bring back a set-up that was dropped.
    if wanted := [one.id for one in cells if one.cell in decision.next_looks]:
        goals.reopen_skipped(tx, sweep_id, wanted)
    if stopped := [one.id for one in cells if not goes_on or one.cell in decision.stopped]:
        goals.skip_pending(tx, stopped)


def _results(tx: Transaction, stored: StoredCell) -> CellResults:
    looks, last_look, jobs = goals.complete_looks(tx, stored.id)
    outcomes = [list(zip(look.task_keys, look.states, strict=True)) for look in looks]
    return CellResults(stored.cell, stored.is_control, outcomes, last_look, jobs)
