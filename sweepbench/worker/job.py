"""One attempt at a job: run the agent, score and save the run, then ask the judge.

A rescoring's job has only to score a run that another job has saved, or to ask the proposer.
"""

import logging
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeVar

from sweepbench.agents import kinds
from sweepbench.credentials.keys import redact
from sweepbench.db import budget, improvements, models
from sweepbench.db.journal import Account
from sweepbench.db.outcomes import results
from sweepbench.db.outcomes.results import CheckedRun, Results
from sweepbench.db.queue import jobs
from sweepbench.db.queue.jobs import Claim
from sweepbench.db.tool_journal import ToolJournalStore
from sweepbench.environments.journal import JournalMismatch, ToolJournal, with_tool_journal
from sweepbench.environments.registry import require_ready
from sweepbench.episode.checking import score_run
from sweepbench.episode.episode import open_episode
from sweepbench.episode.treatments.system_prompt import PromptPassedOn
from sweepbench.errors import ToolUnavailable
from sweepbench.llm.faults import Fault, Interrupted, ModelFailure, TooLarge
from sweepbench.llm.meter import Meter
from sweepbench.llm.tracing import complete
from sweepbench.loading.in_place.edits import CodeEdited
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request
from sweepbench.records.runs import Outcome, Run, Score
from sweepbench.review import labels
from sweepbench.sandbox.command import SandboxUnavailable
from sweepbench.scorers.judging.judge import Judge, needs_judge
from sweepbench.scorers.measures import measure_stored
from sweepbench.scorers.outcome import decide
from sweepbench.simulator.provider import simulate
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.roles import JUDGE, PROPOSER, USER, other_model
from sweepbench.system.extras import MissingExtra
from sweepbench.system.logs import about
from sweepbench.usercode.code import find_function
from sweepbench.worker.catalog import Job
from sweepbench.worker.leases import Lease
from sweepbench.worker.runtime import Runtime
from sweepbench.worker.same_code import require_as_stored, require_same_code
from sweepbench.worker.trial import Trial

log = logging.getLogger(__name__)
T = TypeVar("T")


def attempt(runtime: Runtime, claim: Claim, lease: Lease) -> str:
    """Ends the job or hands it back, whatever goes wrong. Returns a word for Flower to show."""
    with about(**claim.subject):
        try:
            outcome = _Attempt(runtime, runtime.catalog.look_up(claim), lease).make()
        except Interrupted as stop:
            log.info("stopped: %s", stop)
            jobs.release_if_held(runtime.db, claim)
            return "stopped"
        except Exception as error:
            outcome = outcome_of(error, first_request=False)
            jobs.finish_if_held(runtime.db, claim, outcome)
        scored = outcome.name in ("passed", "failed")
        said = (outcome.name, outcome.reason, None if scored else outcome.detail)
        log.info("%s", ": ".join(filter(None, said)))
        return outcome.name


def outcome_of(error: Exception, *, first_request: bool) -> Outcome:
    if isinstance(error, TooLarge) and (first_request or error.reason in ("tools", "attachments")):
        return Outcome("unsupported", error.reason, str(error))
    if isinstance(error, Fault):
        return Outcome("error", error.reason, str(error))
    if isinstance(error, ToolUnavailable):
        return Outcome("error", "tool_unavailable", redact(str(error))[:2000])
    log.error("crashed", exc_info=error)
    return Outcome("error", "crashed", f"{type(error).__name__}: {error}"[:2000])


class _Attempt:
    def __init__(self, runtime: Runtime, job: Job, lease: Lease) -> None:
        self._runtime, self._db = runtime, runtime.db
        self._job, self._claim, self._lease = job, job.claim, lease
        self._task = job.assignment.task
        self._trial = Trial(runtime.db, job)
        self._verdicts: dict[str | None, list[Score]] = {}
        self._results = Results(runtime.db, job.claim, runtime.provenance_id)
        self._tool_results = ToolJournalStore(
            runtime.db, job.claim.job_id, job.claim.attempt, reuses=bool(job.sweep.reuses)
        )

    def make(self) -> Outcome:
        if rescored := self._claim.rescores:
            proposer_id = self._job.sweep.roles.get(PROPOSER.name)
            if proposer_id and (prompt := improvements.prompt_of(self._db, self._claim)):
                return self._propose(proposer_id, prompt)
            saved = results.load_checked_run(self._db, rescored.job_id, self._task)
            assert saved is not None
            return (
                self._measure(saved, rescored.scorer_id)
                if rescored.scorer_id
                else self._judge(saved)
            )
        job_id, is_first = self._claim.job_id, self._claim.attempt == 1
        if not is_first and (saved := results.load_checked_run(self._db, job_id, self._task)):
            outcome = self._judge(saved)
            labels.reapply(self._db, job_id)
            return outcome

        try:
            require_same_code(self._job.assignment)
            run, scores = with_tool_journal(self._tool_results, self._run_and_score)
            # Code that was edited during the run may have run in either version.
            require_same_code(self._job.assignment)
        except PromptPassedOn:
            self._trial.note_prompt_passed_on()
            raise
        except (SandboxUnavailable, MissingExtra, CodeEdited) as error:
            # Every other job would fail alike, so they wait for the user instead.
            models.pause(self._db, self._job.model_id, self._runtime.pool, str(error))
            raise Interrupted(str(error)) from None
        # A wait that was cut short may have looked to the agent like a tool's failure.
        self._lease.raise_if_cut_short()
        if run.prefixes:
            results.save_prefixes(self._db, self._job.sweep.id, run.prefixes)
        self._trial.record()
        if isinstance(scores, Outcome):
            _stored(self._results.finish_with_run(scores, run, []))
            return scores
        if self._job.sweep.spec.budget_usd is not None:
            cost_usd = sum(step.cost_usd or 0 for step in run.model_steps)
            budget.note_run(self._db, self._job.sweep.id, cost_usd)
        outcome = decide(scores)
        if outcome.name == "error" or not needs_judge(self._task, run):
            _stored(self._results.finish_with_run(outcome, run, scores))
            return outcome
        return self._judge(_stored(self._results.save_run(outcome, run, scores)))

    def _run_and_score(self, journal: ToolJournal) -> tuple[Run, list[Score] | Outcome]:
        """The run as far as it got, and its scores, or the outcome of the fault that stopped it."""
        roles, passes_on = self._job.sweep.roles, self._trial.standing.passes_prompt_on
        assignment = replace(self._job.assignment, passes_prompt_on=passes_on)
        domain_set = assignment.domain_set
        domains = domain_set.domains + domain_set.helpers
        require_ready(domains, [assignment.task], [assignment.agent], domain_set.distractors)
        with ExitStack() as stack:
            meter = None
            if assignment.agent.calls_model:
                meter = stack.enter_context(
                    self._open_meter("agent", self._job.model_id, self._job.model)
                )
            other_meters = {
                name: stack.enter_context(self._open_meter("agent", roles[other_model(name).name]))
                for name in set(assignment.agent.models.values())
            }
            user_meter = None
            if meter and assignment.task.simulated_user:
                user_meter = stack.enter_context(self._open_meter("user", roles[USER.name]))
            # The environments stay open for the checks, which may look at what is in them.
            episode = stack.enter_context(open_episode(assignment, meter, other_meters, user_meter))
            try:
                episode.environments.start(journal)
                kinds.play(episode)
                run = episode.run()
                journal.require_checkable(self._task, run)
                scores = score_run(assignment, run)
                return run, self._trial.examine(
                    episode, run, decide(scores), self._ask_judge
                ) or scores
            except (Interrupted, SandboxUnavailable, JournalMismatch):
                raise
            except Exception as fault:
                run = episode.run()
                # An agent may have asked another model first, such as its router.
                is_first = all(step.model is not None for step in run.model_steps)
                self._trial.note_fault(outcome := outcome_of(fault, first_request=is_first))
                return run, outcome

    def _measure(self, saved: CheckedRun, scorer_id: int) -> Outcome:
        scorer, spec = self._runtime.catalog.scorer(self._claim, scorer_id), self._job.sweep.spec
        code = scorer.added.code if scorer.added else {}
        load = partial(find_function, scorer.definition, code.get(scorer.definition))
        seconds = spec.check_timeout_seconds or spec.tool_timeout_seconds
        require_as_stored(code)
        scores = measure_stored(scorer.name, load, saved.run, saved.lacking, seconds)
        require_as_stored(code)
        _stored(self._results.finish_with_scores(scores))
        return Outcome("passed")

    def _propose(self, model_id: int, prompt: str) -> Outcome:
        """A reply that is refused or cut short is stored as an empty one."""
        reply = ""
        with self._open_meter("proposer", model_id) as meter, suppress(ModelFailure):
            completion = complete(meter, meter.spec, Request([Message("user", prompt)]))
            reply = "" if completion.ending else completion.text
        _stored(improvements.finish_with_reply_if_held(self._db, self._claim, reply))
        return Outcome("passed")

    @property
    def _judge_id(self) -> int:
        rescored = self._claim.rescores
        return (rescored and rescored.judge_id) or self._job.sweep.roles[JUDGE.name]

    def _ask_judge(self, run: Run) -> list[Score]:
        """The trial may have asked about this reply already."""
        if run.reply not in self._verdicts:
            forms = self._runtime.meters.form_search(self._judge_id)
            judge = Judge(lambda _: self._open_meter("judge", self._judge_id), forms)
            self._verdicts[run.reply] = judge(self._task, run)
        return self._verdicts[run.reply]

    def _judge(self, saved: CheckedRun) -> Outcome:
        verdicts = self._ask_judge(saved.run)
        outcome = decide([*saved.scores, *verdicts])
        _stored(self._results.finish_with_verdicts(outcome, self._judge_id, verdicts))
        return outcome

    def _open_meter(
        self,
        role: Literal["agent", "judge", "user", "proposer"],
        model_id: int,
        model: ModelSpec | None = None,
    ) -> AbstractContextManager[Meter]:
        job, assignment = self._job, self._job.assignment
        account = Account(
            sweep_id=job.sweep.id,
            model_id=model_id,
            role=role,
            job_id=job.claim.job_id,
            attempt=job.claim.attempt,
            reuses=job.sweep.reuses,
            tool_results=self._tool_results,
        )
        model, seed = model or job.sweep.models[model_id], job.seed
        if rescored := job.claim.rescores:
            account = Account(
                sweep_id=job.sweep.id, model_id=model_id, role=role, job_id=rescored.job_id
            )
            # Two simulated judges must not make the same mistakes.
            seed = f"{model.name} {seed}"
        part: dict[str, Any] = {"task": self._task, "plays_user": role == "user"}
        if role == "agent":
            # Only the simulated agent is told of the domains and the agent's design.
            part |= {"domain_set": assignment.domain_set, "agent": assignment.agent}
        elif role == "proposer":
            part = {"proposes_for": job.model}
        simulation = partial(simulate, seed=seed, faults=assignment.faults, **part)
        return self._runtime.meters.open(account, model, self._lease, simulation)


def _stored(result: T | None) -> T:
    if not result:
        raise Interrupted("this attempt no longer holds the job, so its result was not stored")
    return result
