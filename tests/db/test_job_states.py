"""The job state machine: seeded random histories on real Postgres, against a model in Python."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from sweepbench.db import sweeps
from sweepbench.db.connection import Transaction
from sweepbench.db.outcomes import results
from sweepbench.db.queue import dispatch, jobs
from sweepbench.records.runs import Answer, Outcome, Run, Score
from sweepbench.search.driver import advance_sweeps
from tests.support.stored import runs_of, store_sweep

# The row that the migrations make.
PROVENANCE_ID = 1
LIVE = ("pending", "queued", "running")
HOUR = 3600
OUTCOMES = [Outcome(name, "why") for name in ("passed", "failed", "unsupported", "error")]


@dataclass
class Job:
    state: str = "pending"
    attempt: int = 0
    lost_leases: int = 0
    deaths_alone: int = 0
    # The attempt whose run is stored.
    result: int | None = None
    overdue: bool = False
    # It was cancelled while it ran, and its worker has not released it.
    winds_down: bool = False


def writes(db, claim):
    return results.Results(db, claim, PROVENANCE_ID)


def run_by(claim):
    return Run(task_id="t", prompt="", answer=Answer(str(claim.attempt)))


class History:
    """Each move is made on the database and on the model. Old claims are never forgotten."""

    def __init__(self, db, seed):
        self.db, self.random = db, Random(seed)
        ids = store_sweep(db, f"s{seed}", runs_of("t", "..."), judge="judge", state="active")
        [(self.sweep_id, self.model_id, self.judge_id)] = db.run(
            """
            SELECT s.id, c.model_id, r.model_id
            FROM store.sweeps s JOIN store.cells c ON c.sweep_id = s.id
            JOIN store.roles r ON r.sweep_id = s.id WHERE s.name = %(name)s
            """,
            name=f"s{seed}",
        )
        self.jobs = {job_id: Job() for job_id in ids}
        self.sweep = "active"
        self.claims = []

    def where(self, *states):
        return [job for job in self.jobs.values() if job.state in states]

    def holder(self):
        """Some claim, most often a recent one, and its job if the claim still holds it."""
        claim = self.random.choice(self.claims[-self.random.choice((1, 1, 3, 99)) :])
        job = self.jobs[claim.job_id]
        return claim, job if (job.state, job.attempt) == ("running", claim.attempt) else None

    def winding_down(self, claim):
        job = self.jobs[claim.job_id]
        return job if job.winds_down and job.attempt == claim.attempt else None

    def queue(self):
        count = self.random.randint(1, 3)
        due = [job_id for job_id, job in self.jobs.items() if job.state == "pending"][:count]
        assert [*dispatch.queue_pending(self.db, self.model_id, count)] == due
        for job_id in due:
            self.jobs[job_id].state = "queued"

    def deliver(self):
        """A message arrives, whether or not one was sent."""
        job_id, overdue = self.random.choice(list(self.jobs)), self.random.random() < 0.7
        job = self.jobs[job_id]
        claim = jobs.claim_if_queued(self.db, job_id, "w", "default", -HOUR if overdue else HOUR)
        assert bool(claim) == (job.state == "queued" and self.sweep == "active")
        if claim:
            job.state, job.attempt, job.overdue = "running", job.attempt + 1, overdue
            assert (claim.attempt, claim.suspect) == (job.attempt, job.lost_leases >= 2)
            self.claims.append(claim)
        else:
            jobs.unqueue(self.db, job_id)
            job.state = "pending" if job.state == "queued" else job.state

    def lose_messages(self):
        dispatch.take_back_if_queued(self.db, set(self.jobs))
        for job in self.where("queued"):
            job.state = "pending"

    def reap(self):
        dispatch.take_back_expired(self.db, datetime.now(UTC))
        for job in self.where("running"):
            if job.overdue:
                job.lost_leases += 1
                job.state = "error" if job.lost_leases >= dispatch.MAX_LOST_LEASES else "pending"

    def heartbeat(self):
        claim, job = self.holder()
        held = {(claim.job_id, claim.attempt): self.sweep == "active"} if job else {}
        assert jobs.renew_leases(self.db, [claim], HOUR) == held
        if job := job or self.winding_down(claim):
            job.overdue = False

    def release(self):
        claim, job = self.holder()
        jobs.release_if_held(self.db, claim)
        if job:
            job.state = "pending"
        elif job := self.winding_down(claim):
            job.winds_down = False

    def die_alone(self):
        claim, job = self.holder()
        assert jobs.record_death_alone(self.db, claim, "died") == bool(job)
        if job:
            job.deaths_alone += 1
            job.state = "error" if job.deaths_alone >= jobs.MAX_DEATHS_ALONE else "pending"

    def save_run(self):
        claim, job = self.holder()
        assert bool(writes(self.db, claim).save_run(OUTCOMES[0], run_by(claim), [])) == bool(job)
        if job:
            job.result = claim.attempt

    def finish(self):
        (claim, job), outcome = self.holder(), self.random.choice(OUTCOMES)
        stored = writes(self.db, claim).finish_with_run(outcome, run_by(claim), [])
        assert stored == bool(job)
        if job:
            job.state, job.result = outcome.name, claim.attempt

    def fail_to_judge(self):
        claim, job = self.holder()
        ending = (Outcome("unjudged"), self.judge_id, [Score.no_verdict("none")])
        assert writes(self.db, claim).finish_with_verdicts(*ending) == bool(job)
        if job:
            job.state = "unjudged"

    def pause(self):
        assert sweeps.pause_if_active(self.db, self.sweep_id) == (self.sweep == "active")
        self.sweep = "paused" if self.sweep == "active" else self.sweep

    def cancel(self):
        live = self.where(*LIVE)
        assert self.db.atomically(lambda tx: sweeps.cancel(tx, self.sweep_id)) == len(live)
        for job in live:
            job.winds_down = job.state == "running"
            job.state = self.sweep = "cancelled"

    def resume(self):
        self.db.atomically(lambda tx: sweeps.resume(tx, self.sweep_id))
        for job in self.where("cancelled"):
            job.state = "running" if job.winds_down and not job.overdue else "pending"
            job.winds_down = False
        self.sweep = "active" if self.where(*LIVE) else "finished"

    def retry(self):
        faulty = self.where("error", "unjudged")
        assert self.db.atomically(lambda tx: sweeps.retry(tx, self.sweep_id)) == len(faulty)
        for job in faulty:
            job.state, job.deaths_alone, job.lost_leases = "pending", 0, min(job.lost_leases, 2)
            self.sweep = "paused" if self.sweep == "paused" else "active"

    def declare_finished(self):
        with self.db.engine.connect() as connection:
            advance_sweeps(Transaction(connection))
        if self.sweep == "active" and not self.where(*LIVE):
            self.sweep = "finished"

    def check(self):
        rows = self.db.run(
            """
            SELECT j.id, j.state, j.attempt, lost_leases, deaths_alone, r.reply::int,
                   finished_at IS NULL, s.state
            FROM store.jobs j LEFT JOIN store.results r ON r.job_id = j.id, store.sweeps s
            WHERE j.id = ANY (%(ids)s) AND s.id = %(sweep_id)s ORDER BY j.id
            """,
            ids=list(self.jobs),
            sweep_id=self.sweep_id,
        )
        assert rows == [
            (id_, *list(vars(job).values())[:5], job.state in LIVE, self.sweep)
            for id_, job in self.jobs.items()
        ]


BY_ANYONE = {"queue": 8, "deliver": 14, "lose_messages": 1, "reap": 5, "declare_finished": 1}
BY_ANYONE |= {"pause": 1, "cancel": 1, "resume": 3, "retry": 2}
BY_A_CLAIM = dict.fromkeys(["heartbeat", "release", "die_alone", "save_run"], 2)
BY_A_CLAIM |= {"finish": 6, "fail_to_judge": 2}
# The arrows of the drawing in docs/guarantees.md, less those of the submit and the stop rule.
ARROWS = {
    *[("pending", "queued"), ("queued", "running"), ("queued", "pending"), ("running", "pending")],
    *[("running", end) for end in ("passed", "failed", "unsupported", "error", "unjudged")],
    *[(live, "cancelled") for live in LIVE],
    *[(end, "pending") for end in ("error", "unjudged", "cancelled")],
    ("cancelled", "running"),
}


def test_random_histories_follow_the_model_and_take_every_arrow_and_no_other(db):
    taken = set()
    for seed in range(20):
        history = History(db, seed)
        for step in range(100):
            moves = BY_ANYONE | (BY_A_CLAIM if history.claims else {})
            [move] = history.random.choices(list(moves), list(moves.values()))
            before = [job.state for job in history.jobs.values()]
            try:
                getattr(history, move)()
                history.check()
            except AssertionError as error:
                error.add_note(f"seed {seed}, step {step}: {move}")
                raise
            taken |= set(zip(before, (job.state for job in history.jobs.values()), strict=True))
    assert {(old, new) for old, new in taken if old != new} == ARROWS


def test_a_job_that_keeps_losing_its_lease_is_not_tried_for_ever(db):
    history = History(db, 0)
    job_id = min(history.jobs)
    while [*dispatch.queue_pending(db, history.model_id, 1)] == [job_id]:
        jobs.claim_if_queued(db, job_id, "w", "default", -HOUR)
        dispatch.take_back_expired(db, datetime.now(UTC))
    ended = db.run("SELECT outcome, reason, attempts FROM runs WHERE job_id = %(id)s", id=job_id)
    assert ended == [("error", "lost_leases", dispatch.MAX_LOST_LEASES)]


@pytest.mark.sample(1)
@pytest.mark.parametrize("seed", range(2))
def test_racing_workers_reapers_and_cancels_leave_one_result_for_each_job(db, seed, monkeypatch):
    monkeypatch.setattr(dispatch, "MAX_LOST_LEASES", 10**6)
    store_sweep(db, "race", runs_of("t", "." * 40), state="active")
    [(sweep_id, model_id)] = db.run("SELECT sweep_id, id FROM store.models")
    claimed, finished = [], []

    def work(random):
        while db.run("SELECT FROM store.jobs WHERE finished_at IS NULL LIMIT 1"):
            live = db.run("SELECT id FROM store.jobs WHERE state = 'queued' ORDER BY id LIMIT 3")
            dispatch.queue_pending(db, model_id, 2)
            for (job_id,) in live:
                if claim := jobs.claim_if_queued(db, job_id, "w", "default", HOUR):
                    claimed.append(claim)
            if random.random() < 0.2:
                dispatch.take_back_expired(db, datetime.now(UTC) + timedelta(days=1))
            if random.random() < 0.05:
                db.atomically(lambda tx: sweeps.cancel(tx, sweep_id))
                db.atomically(lambda tx: sweeps.resume(tx, sweep_id))
            for claim in claimed[-4:]:
                if writes(db, claim).finish_with_run(OUTCOMES[0], run_by(claim), []):
                    finished.append(claim)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, [Random(f"{seed} {worker}") for worker in range(6)]))

    assert set(Counter((claim.job_id, claim.attempt) for claim in claimed).values()) == {1}
    stored = db.run("SELECT job_id, attempts, reply::int FROM runs ORDER BY job_id")
    assert stored == sorted((claim.job_id, claim.attempt, claim.attempt) for claim in finished)
