"""Has the fleet score a sweep's stored runs anew, for the API and for the command."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from sweepbench.analysis.agreement import Agreement, agreement
from sweepbench.analysis.lookup import require_sweep
from sweepbench.api.calling import session, warn
from sweepbench.api.results import Sweep
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.outcomes import judged_runs, scores
from sweepbench.db.queue import rescorings
from sweepbench.db.queue.progress import seconds_between_polls
from sweepbench.db.reading.scores import MeanScore, read_mean_scores
from sweepbench.db.reading.sweeps import FoundSweep
from sweepbench.errors import SweepbenchError
from sweepbench.loading.from_options import read_model_option, read_scorer_option
from sweepbench.loading.load import read_model
from sweepbench.local.connect import connect
from sweepbench.local.launch import pool_for_more_work
from sweepbench.local.project import pool_request
from sweepbench.render.warnings import unknown_scores
from sweepbench.review import rescoring
from sweepbench.scheduler.planning.plan import unset_variables


@dataclass(frozen=True)
class Rescored:
    """What `rescore` found."""

    simulated: bool
    # The added scorers' means in each cell.
    scores: tuple[MeanScore, ...] = ()
    # The other judge's name, and how far it agrees with the sweep's. None if it is the sweep's.
    judge: str | None = None
    agreement: Agreement | None = None
    # Which runs got no score or verdict, and why.
    unknowns: tuple[str, ...] = ()


class RescoringStopped(SweepbenchError):
    """It stopped before its end, as when a key is refused or the budget is used up."""


def rescore(
    sweep: Sweep | str,
    *,
    judge: str | Mapping[str, Any] | None = None,
    scorers: str | Sequence[str] = (),
    adopt: bool = False,
    concurrency: int = 16,
    allow_incomplete: bool = False,
) -> Rescored:
    """Score a sweep's stored runs with another judge or new scorers, with no agent call."""
    if (judge is None) == (not scorers):
        raise SweepbenchError("Give either `judge` or `scorers`.")
    if adopt and scorers:
        raise SweepbenchError("`adopt` is for a judge. An added scorer decides no outcome.")
    if concurrency < 1:
        raise SweepbenchError(f"`concurrency` is {concurrency}, but must be at least 1.")
    with session(), connect() as connected:
        found = require_sweep(connected.db, sweep if isinstance(sweep, str) else sweep.name)
        rescorer = Rescorer(connected.db, found, concurrency, warn)
        if judge is not None:
            rescored = rescorer.ask_judge(judge, adopt=adopt)
        else:
            rescored = rescorer.add_scorers([scorers] if isinstance(scorers, str) else scorers)
    if rescored.unknowns and not allow_incomplete:
        raise SweepbenchError("\n".join(rescored.unknowns))
    return rescored


@dataclass(frozen=True)
class Rescorer:
    db: Database
    sweep: FoundSweep
    concurrency: int
    warn: Callable[[str], None]
    # It is given the number of runs that are done, and of all runs.
    show_progress: Callable[[int, int], None] = lambda done, total: None

    def add_scorers(self, references: Sequence[str]) -> Rescored:
        db, sweep = self.db, self.sweep
        spec = sweeps.load(db, sweep.id).spec
        added = [read_scorer_option(reference, spec) for reference in dict.fromkeys(references)]
        if len(names := {scorer.name for scorer, _ in added}) < len(added):
            raise SweepbenchError(
                "Two of these scorers have one name. Rename one of the functions."
            )
        shared_pool = pool_for_more_work(db, sweep.id)
        for scorer, code in added:
            rescoring_id, replaces = db.atomically(
                partial(
                    rescoring.start_scorer,
                    sweep_id=sweep.id,
                    scorer=scorer,
                    code=scores.AddedCode(code=code),
                    pool=shared_pool or pool_request().name,
                    concurrency=self.concurrency,
                )
            )
            if replaces:
                self.warn(f"{scorer.name} has changed, so all its earlier scores are replaced.")
            self._finish(rescoring_id, is_local=not shared_pool)
            withdraw = partial(rescoring.withdraw_if_clashing, sweep_id=sweep.id, name=scorer.name)
            if clash := db.atomically(withdraw):
                raise SweepbenchError(clash)
        stored = scores.scorers_of(db, sweep.id)
        given = {one for name in names for one in stored[name].score_names or [name]}
        means = tuple(mean for mean in read_mean_scores(db, sweep.name) if mean.name in given)
        none = f"No run of {sweep.name} has a score: none is finished, or none got one."
        unknowns = tuple(unknown_scores(means)) if means else (none,)
        return Rescored(sweep.simulated, means, unknowns=unknowns)

    def ask_judge(self, judge: str | Mapping[str, Any], *, adopt: bool) -> Rescored:
        db, sweep = self.db, self.sweep
        stored = sweeps.load(db, sweep.id)
        if stored.judge_id is None:
            raise SweepbenchError(
                f"No task of {sweep.name} has criteria or a rubric, so there is nothing to judge."
            )
        if isinstance(judge, str):
            model = read_model_option("--judge", judge, stored.models.values())
        else:
            model = read_model(judge, "judge")
        shared_pool = pool_for_more_work(db, sweep.id)
        if not shared_pool and (unset := unset_variables(model)):
            raise SweepbenchError(unset[0])
        if adopt:
            db.atomically(lambda tx: rescoring.require_at_rest(tx, stored))
        pool = shared_pool or pool_request().name
        judge_id, rescoring_id = db.atomically(
            lambda tx: rescoring.start(tx, sweep.id, model, pool, self.concurrency)
        )
        simulated = sweep.simulated or model.simulated
        if rescoring_id is None:
            self.warn(
                f"{model.name} is already the judge of {sweep.name}. `sweepbench retry` takes up "
                "its unjudged runs; for a second opinion from the same model, give it another name."
            )
            return Rescored(simulated)
        self._finish(rescoring_id, is_local=not shared_pool)
        runs = judged_runs.read(db, sweep.id)
        if adopt:
            db.atomically(lambda tx: rescoring.adopt(tx, stored, judge_id))
        unknowns: tuple[str, ...] = ()
        reasons = ([s.reason for s in run.given_by(judge_id) if s.value is None] for run in runs)
        if errors := [of_run[0] for of_run in reasons if of_run]:
            unknowns = (f"{model.name} gave no verdict on {len(errors):,} runs: {errors[0]}",)
        agreed = agreement(runs, stored.judge_id, judge_id)
        return Rescored(simulated, judge=model.name, agreement=agreed, unknowns=unknowns)

    def _finish(self, rescoring_id: int, *, is_local: bool) -> None:
        progress = rescorings.read_progress(self.db, rescoring_id)
        # The workers stop last, so that after a Ctrl-C they begin no more calls.
        with ExitStack() as workers:
            try:
                if progress.unfinished:
                    workers.enter_context(connect(pool_request()))
                    progress = self._follow(rescoring_id, is_local=is_local)
            except KeyboardInterrupt:
                rescorings.pause(self.db, self.sweep.id, rescoring_id)
                raise
        if why := progress.pause_reason if progress.unfinished else progress.error:
            raise RescoringStopped(
                f"Stopped at {progress.by}: {why}\nWhat it has given so far is kept."
            )

    def _follow(self, rescoring_id: int, *, is_local: bool) -> rescorings.RescoringProgress:
        """Waits until nothing more will happen, and gives each warning once."""
        warn = cache(self.warn)
        while True:
            started = time.monotonic()
            now = rescorings.read_progress(self.db, rescoring_id)
            self.show_progress(now.jobs - now.unfinished, now.jobs)
            if not now.unfinished or (now.pause_reason and not now.running):
                return now
            if now.outage_reason:
                warn(f"{now.by} is not answering. Waiting for it to answer again.")
            if not (now.workers or is_local):
                warn(f"Waiting: there are no workers running in the pool {now.pool}.")
            time.sleep(seconds_between_polls(time.monotonic() - started))
