"""Answers the procedure from stored runs and replies, and has the fleet make those it lacks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from sweepbench.db import budget, improvements, models, searches, sweeps
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.improvements import EndedRun
from sweepbench.db.inputs import submission
from sweepbench.db.queue import pools, rescorings
from sweepbench.db.queue.progress import read_progress
from sweepbench.db.reading.sweeps import list_sweeps
from sweepbench.db.reading.traces import read_stored_runs
from sweepbench.records.improvement import Improvement, Texts
from sweepbench.scheduler.improving.experiment import Experiment
from sweepbench.scheduler.improving.texts import texts_in_spec, texts_sent
from sweepbench.scheduler.planning.plan import Plan
from sweepbench.scheduler.planning.submit import submit_in
from sweepbench.search.improve.design import SplitTask
from sweepbench.search.improve.runner import Evaluation, OutOfBudget, OutOfRuns, Results, Stopped
from sweepbench.settings import Project
from sweepbench.spec.grid.cell import Cell

# The test's runs may cost more than those from which its cost is guessed.
_MARGIN = 1.25
_POLL_SECONDS = 0.1


@dataclass
class FleetRunner:
    db: Database
    experiment: Experiment
    record: Improvement
    # On the local stack, the project whose workers run it.
    project: Project | None
    # Returns once the sweep is at rest, with what the user must do if it is not complete.
    wait: Callable[[int], list[str]]
    on_save: Callable[[Improvement], None]
    warn: Callable[[str], None]
    # The mean cost of a run, for each candidate that has run on the validation tasks.
    _costs: list[float] = field(default_factory=list)
    _has_added_work: bool = False

    @property
    def sweep_id(self) -> int | None:
        return improvements.id_of(self.db, self.record.sweep)

    @property
    def has_own_agent(self) -> bool:
        return self.experiment.study.spec.agents[0].is_own

    def run(self, evaluations: Sequence[Evaluation], *, retry: bool = False) -> list[Results]:
        planned = [self.experiment.plan(evaluation) for evaluation in evaluations]
        results = self._read(planned)
        runs = (run for side in results or () for of_task in side.values() for run in of_task)
        faults = [run.job_id for run in runs if retry and run.passed is None]
        if results is None or faults:
            plans = [plan for plan, _ in planned]
            sweep_id = self._add_work(lambda tx: self._submit(tx, plans, faults))
            notes = self.wait(sweep_id)
            if (results := self._read(planned)) is None:
                self.db.atomically(self._stop_if_paused)
                raise self._stop(read_progress(self.db, sweep_id).pause_reason, " ".join(notes))
        if evaluations[0].tasks[0] in self.experiment.design.validation:
            self._costs.append(fmean(run.spent_usd for [run] in results[0].values()))
        return results

    def texts_of_agent(self, results: Results) -> Texts:
        study = self.experiment.study
        if not self.has_own_agent:
            return texts_in_spec(study)
        runs = read_stored_runs(self.db, [run.job_id for [run] in results.values()])
        return texts_sent(study, runs, self.experiment.edit)

    def propose(self, prompt: str, about: EndedRun) -> str:
        sweep_id = self.sweep_id
        assert sweep_id is not None
        if (reply := improvements.reply_to(self.db, sweep_id, prompt)) is not None:
            return reply
        asked = self._add_work(lambda tx: self._ask(tx, sweep_id, prompt, about))
        while (now := rescorings.read_progress(self.db, asked)).unfinished:
            if now.pause_reason and not now.running:
                break
            if now.outage_reason:
                self.warn(f"The proposer {now.by} is not answering. Waiting until it does.")
            if not (now.workers or self.project):
                self.warn(f"Waiting: there are no workers running in the pool {now.pool}.")
            time.sleep(_POLL_SECONDS)
        if (reply := improvements.reply_to(self.db, sweep_id, prompt)) is None:
            self.db.atomically(self._stop_if_paused)
            why = now.pause_reason or now.error
            raise self._stop(why, f"The proposer {now.by} gave no reply: {why}")
        return reply

    def begin_test(self, record: Improvement) -> None:
        design, limit = self.experiment.design, self.experiment.study.spec.budget_usd
        sweep_id, wordings = self.sweep_id, self.experiment.test_wordings
        assert sweep_id is not None
        record.test_repeats = design.repeats
        if limit is not None:
            left = limit - float(read_progress(self.db, sweep_id).charged_usd or 0)
            while record.test_repeats > 1 and self._test_cost(record.test_repeats) > left:
                record.test_repeats -= 1

        def begin(tx: Transaction) -> None:
            record.earlier_tests = improvements.earlier_tests(tx, record.sweep, wordings)
            if (stored := improvements.load(tx, sweep_id)) and stored.finalist is not None:
                # Another command has begun the test, so the unfinished jobs are the test's.
                record.test_repeats = stored.test_repeats
                record.earlier_tests = stored.earlier_tests
                return
            # The budget may have stopped the search in the middle of an evaluation.
            sweeps.cancel(tx, sweep_id)
            improvements.withdraw_proposals(tx, sweep_id)
            improvements.save(tx, sweep_id, record, wordings)

        self.db.atomically(begin)
        self.on_save(record)

    def save(self, record: Improvement) -> None:
        if (sweep_id := self.sweep_id) is not None:
            [summary] = list_sweeps(self.db, [record.sweep])
            record.simulated, record.runs = summary.simulated, summary.jobs
            record.spent_usd = None if summary.spent_usd is None else float(summary.spent_usd)
            self.db.atomically(lambda tx: improvements.save(tx, sweep_id, record))
            self.on_save(record)

    def _read(self, planned: Sequence[tuple[Plan, dict[SplitTask, Cell]]]) -> list[Results] | None:
        """None unless every job has ended."""
        if (sweep_id := self.sweep_id) is None:
            return None
        ids = {stored.cell: stored.id for stored in searches.cells_of(self.db, sweep_id)}
        sides = []
        for plan, cells in planned:
            if not ids.keys() >= plan.cells.keys():
                return None
            task_ids, repeats = [each.task.task_id for each in cells], plan.study.spec.repeats
            ended = {c: improvements.ended_runs(self.db, ids[c], task_ids) for c in plan.cells}
            sides.append({each: ended[c][each.task.task_id][:repeats] for each, c in cells.items()})
            if any(len(runs) < repeats for runs in sides[-1].values()):
                return None
        return sides

    def _add_work(self, add: Callable[[Transaction], int]) -> int:
        """A command's first work resumes the sweep. After that, a pause stops the command."""

        def unless_paused(tx: Transaction) -> int:
            if self._has_added_work:
                self._stop_if_paused(tx)
            return add(tx)

        added = self.db.atomically(unless_paused)
        self._has_added_work = True
        return added

    def _stop_if_paused(self, tx: Transaction) -> None:
        if improvements.is_paused_by_user(tx, self.record.sweep):
            raise Stopped("It was paused.")

    def _submit(self, tx: Transaction, plans: Sequence[Plan], faults: Sequence[int]) -> int:
        design, record = self.experiment.design, self.record
        if faults and (stored := self.sweep_id) is not None:
            improvements.reopen(tx, stored, faults)
        for plan in plans:
            spec = plan.study.spec.model_copy(update={"budget_usd": self._limit_usd})
            study = replace(plan.study, spec=spec)
            sweep_id = submit_in(tx, replace(plan, study=study), self.project).sweep_id
        # The search counts its own runs. But if a label or a retry has changed a stored outcome,
        # it takes another path when it is replayed, and the runs of the first path count too.
        if record.finalist is None and submission.count_jobs(tx, sweep_id) > design.search_runs:
            raise OutOfRuns
        if improvements.load(tx, sweep_id) is None:
            improvements.save(tx, sweep_id, record)
        return sweep_id

    def _ask(self, tx: Transaction, sweep_id: int, prompt: str, about: EndedRun) -> int:
        study = self.experiment.study
        assert study.proposer is not None
        sweeps.lock(tx, sweep_id)
        # This command may have raised the budget, or mended the proposer's key or limits.
        model_id = models.upsert(tx, sweep_id, study.proposer, needs_tools=False)
        sweeps.unpause(tx, sweep_id)
        budget.set_limit(tx, sweep_id, self._limit_usd)
        if self.project:
            pools.move_to_project(tx, sweep_id, self.project)
        elif study.spec.pool:
            pools.move(tx, sweep_id, study.spec.pool)
        return improvements.ask(tx, sweep_id, model_id, prompt, about.job_id)

    @property
    def _limit_usd(self) -> float | None:
        """What the meter holds the sweep to. During the search it lacks the test's share.

        That share is what the whole test costs, or half the budget if one repeat costs less.
        """
        limit = self.experiment.study.spec.budget_usd
        if limit is None or self.record.finalist is not None:
            return limit
        whole, least = self._test_cost(self.experiment.design.repeats), self._test_cost(1)
        return round(max(0, limit - min(whole, max(least, limit / 2))), 6)

    def _test_cost(self, repeats: int) -> float:
        per_run = max(self._costs, default=self.experiment.cost_per_run_usd or 0)
        return _MARGIN * per_run * self.experiment.design.test_runs(repeats)

    def _stop(self, pause_reason: str | None, otherwise: str) -> Stopped:
        limit = self.experiment.study.spec.budget_usd
        if limit is None or not (pause_reason or "").startswith("the budget of "):
            return Stopped(otherwise)
        set_aside = limit - (self._limit_usd or 0)
        apart = f", apart from ${set_aside:.3g} that is set aside for the test" if set_aside else ""
        return OutOfBudget(f"The budget of ${limit:g} is used up{apart}. Raise --budget-usd.")
