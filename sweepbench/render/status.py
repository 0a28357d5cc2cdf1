"""A sweep's progress in words, and why anything in it waits."""

import shlex
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from sweepbench.db.connection import Database
from sweepbench.db.queue.progress import (
    ModelProgress,
    Progress,
    read_progress,
    seconds_between_polls,
)
from sweepbench.render.numbers import counted
from sweepbench.settings import DEFAULT_POOL
from sweepbench.spec.roles import PROPOSER, ROLES

if TYPE_CHECKING:
    from sweepbench.db.queue.rescorings import RescoringProgress
    from sweepbench.llm.limits.pressure import Pressure

OUTCOMES = (
    *("passed", "failed", "running", "pending"),
    *("unsupported", "skipped", "error", "unjudged", "cancelled"),
)
# Services take a few seconds to start, which is not worth a warning.
_PATIENCE_SECONDS = 20
_IMPROVE_AGAIN = "run the same `sweepbench improve` again"


def watch(
    db: Database, sweep_id: int, logs: Path | None, warn: Callable[[str], None]
) -> Iterator[Progress]:
    """Yields the progress until the sweep has come to rest, and gives each warning once."""
    patient_until = time.monotonic() + _PATIENCE_SECONDS
    told: set[str] = set()
    while True:
        started = time.monotonic()
        progress = read_progress(db, sweep_id)
        took = time.monotonic() - started
        warnings = [
            f"{model.name} is paused; the other models go on."
            for model in progress.models
            if model.state == "paused" and not model.role and not progress.at_rest
        ]
        warnings += [
            f"{_label(model)} is not answering. Its jobs wait until it does."
            for model in progress.models
            if model.outage_seconds is not None
        ]
        warnings += [
            f"The agent {trial.agent} is stopped by its trial; the other agents go on."
            for trial in progress.stopped_trials
            if any(
                model.jobs["pending"] > model.held_by_trial + model.held_by_policy
                for model in progress.models
            )
        ]
        if started > patient_until and (missing := missing_services(progress)):
            starting = f"Waiting for the local services to start. Their logs are in {logs}"
            warnings += [starting] if logs else missing
        for warning in sorted(set(warnings) - told):
            told.add(warning)
            warn(warning)
        yield progress
        if progress.at_rest:
            return
        time.sleep(seconds_between_polls(took))


def counts(jobs: Mapping[str, int]) -> str:
    return ", ".join(f"{jobs[outcome]:,} {outcome}" for outcome in OUTCOMES if jobs.get(outcome))


def needs_attention(progress: Progress) -> list[str]:
    """What the user must do before the sweep can be complete."""
    name, jobs = shlex.quote(progress.sweep), progress.jobs
    resume = _IMPROVE_AGAIN if progress.is_improving else f"`sweepbench resume {name}`"
    notes = []
    if spent := spent_budget(progress):
        notes.append(spent)
    elif progress.state == "paused":
        notes.append(f"The sweep is paused: {progress.pause_reason} To go on: {resume}.")
    then = resume if progress.is_improving else f"run the spec again, or {resume}"
    notes += [
        f"{_label(model)} is paused: {model.pause_reason} Then {then}."
        for model in _paused_models(progress)
    ]
    notes += _stopped_agents(progress)
    rivals = [m.name for m in progress.models if m.held_by_paused_rival and m.state != "paused"]
    if rivals and not progress.stopped_trials:
        notes.append(f"The race waits for the paused model, and holds back {', '.join(rivals)}.")
    if jobs["cancelled"]:
        how = "" if spent else f" To take them up: {resume}."
        notes.append(f"{jobs['cancelled']:,} jobs were cancelled.{how}")
    faults = {outcome: jobs[outcome] for outcome in ("error", "unjudged") if jobs[outcome]}
    if sum(faults.values()) > len(progress.stopped_trials):
        notes.append(
            f"Left out of the pass rates: {counts(faults)}. `sweepbench report {name}` says why, "
            f"and `sweepbench retry {name}` takes them up."
        )
    return notes


def shown_state(progress: Progress) -> str:
    """A sweep is stored as active even while it cannot go on."""
    if progress.state != "active":
        return progress.state
    if _paused_models(progress) or progress.stopped_trials or missing_services(progress):
        return "needs attention"
    is_held_back = any(model.outage_seconds is not None for model in progress.models)
    return "waiting" if is_held_back else "active"


def spent_budget(progress: Progress) -> str | None:
    """Why and how to go on, if the budget has stopped the sweep. Resuming it would not help."""
    reason = progress.pause_reason or progress.spent_reason or ""
    if not reason.startswith("the budget of "):
        return None
    # Under another name, as after --fresh, every run would be paid for again.
    fix = f"Raise budget_usd in the spec and run it again, under the name {progress.sweep}."
    if progress.is_derived:
        fix = "Run the command that started it again, with a larger budget."
    state = "is paused" if progress.pause_reason else "cannot go on"
    return f"The sweep {state}: {reason.partition(' Raise ')[0]} {fix}"


def _paused_models(progress: Progress) -> list[ModelProgress]:
    return [
        model
        for model in progress.models
        if model.state == "paused" and (model.unfinished or (model.role and progress.unfinished))
    ]


def _stopped_agents(progress: Progress) -> Iterator[str]:
    """One note for each. Where several of its trials failed, a later one shows on the next run."""
    for agent, job_id, finding in {t.agent: t for t in reversed(progress.stopped_trials)}.values():
        note = (
            f"The agent {agent} is stopped by its trial (`sweepbench show {job_id}`). {finding} "
            "Then run the spec again."
        )
        if any(model.held_by_trial for model in progress.models):
            resume = f"`sweepbench resume {shlex.quote(progress.sweep)}`"
            note += f" Its other jobs wait. If that task is an exception, {resume} tries another."
        yield note


def retry_advice(progress: Progress) -> str | None:
    """For a finished sweep that is run again: starting afresh would pay for every run anew."""
    if not (faults := progress.jobs["error"] + progress.jobs["unjudged"]):
        return None
    command = f"`sweepbench retry {shlex.quote(progress.sweep)}`"
    jobs = counted(faults, "job")
    return f"{command} takes up {jobs} without a result, and pays for no reply twice."


def missing_services(progress: Progress) -> list[str]:
    if progress.state != "active" or not progress.unfinished:
        return []
    notes = []
    resume = f"`sweepbench resume {shlex.quote(progress.sweep)}`"
    if not progress.workers:
        pool = "" if progress.pool == DEFAULT_POOL else f" --pool {progress.pool}"
        fix = (
            f"Start one with `sweepbench worker{pool}`. On the local stack, run {resume} in the "
            "project's folder."
            if progress.folder is None
            else f"To start them, run {resume} in {progress.folder}."
        )
        notes.append(f"Waiting: there are no workers running in the pool {progress.pool}. {fix}")
    if not progress.has_scheduler and progress.folder is None:
        notes.append("Waiting: there are no schedulers running. Start one: `sweepbench scheduler`.")
    return notes


def _rescoring(one: "RescoringProgress") -> str:
    done = f"{one.jobs - one.unfinished:,} of {counted(one.jobs, 'run')}"
    if one.pause_reason:
        return (
            f"The rescoring by {one.by} stopped after {done}: {one.pause_reason} To go on, run "
            "the same `sweepbench rescore` again."
        )
    note = f"Rescoring by {one.by}: {done} done."
    if not one.workers:
        return f"{note} There are no workers running in its pool, {one.pool}."
    return f"{note} The judge is not answering: {one.outage_reason}" if one.outage_reason else note


def why_waiting(progress: Progress, redis_url: str) -> list[str]:
    notes = needs_attention(progress) + missing_services(progress)
    notes += map(_rescoring, progress.rescorings)
    if progress.state == "unfinished":
        notes.append(f"There is no verdict yet. If its command has stopped, {_IMPROVE_AGAIN}.")
    if progress.state != "active" or not progress.unfinished:
        return notes
    # Imported here because they are slow to load, and only an active sweep needs them.
    from redis import RedisError

    from sweepbench.broker import redis_client, write_errors
    from sweepbench.llm.limits.pressure import read_pressure

    try:
        with closing(redis_client(redis_url)) as redis:
            refusal = write_errors.read(redis)
            pressure = read_pressure(redis, {model.limit_group for model in progress.models})
    except RedisError as error:
        return [*notes, f"Waiting: Redis is not answering ({error})."]
    if refusal:
        notes.append(
            f"Waiting: Postgres takes no writes from the workers ({refusal}). They hold on to "
            "their paid replies, so leave them running, and free the disk or make it writable."
        )
    for model in progress.models:
        if model.state != "paused" and (model.unfinished or model.role):
            notes += _why_model_waits(model, pressure[model.limit_group])
    return notes


def _why_model_waits(model: ModelProgress, pressure: "Pressure") -> Iterator[str]:
    if model.outage_seconds is not None:
        yield (
            f"{_label(model)} is held back by an outage of {model.outage_seconds:.0f} seconds so "
            f"far. It is tested now and then, and its jobs wait. Last error: {model.outage_reason}"
        )
    elif model.state != "ready":
        yield f"{_label(model)} waits for its probe."
    if pressure.cooldown_seconds:
        yield (
            f"{_label(model)} waits for the provider's rate limit: after a 429, "
            f"{pressure.cooldown_seconds:.0f} more seconds."
        )
    elif pressure.waiting:
        yield f"{_label(model)} is held to its rate limit; {pressure.waiting} calls wait."
    if model.held_by_policy:
        yield (
            f"{_label(model)} has {model.held_by_policy:,} jobs that wait for earlier results, "
            "and will run only if its goal or stop_below needs them."
        )


def _label(model: ModelProgress) -> str:
    """A model that is swept and also has a role is called a model."""
    nouns = {role.name: role.noun for role in (*ROLES, PROPOSER)}
    noun = "model" if model.jobs else nouns.get(model.role or "", "model")
    return f"The {noun} {model.name}"
