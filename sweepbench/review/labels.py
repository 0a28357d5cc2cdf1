"""A person's verdict outranks the machine's, which is kept and returns if the label is cleared."""

from collections.abc import Mapping, Sequence

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.outcomes import labels
from sweepbench.db.outcomes.labels import WHOLE_RUN, LabelledRun, ReviewLabel
from sweepbench.errors import SweepbenchError, did_you_mean
from sweepbench.records.runs import Outcome, Score, Verdict
from sweepbench.scorers.outcome import decide

_LABELLABLE = ("passed", "failed", "unjudged")


def give(db: Database, job_id: int, label: ReviewLabel) -> Outcome:
    """Store the label, in place of an earlier one of its kind, and return the run's outcome now."""
    with db.transaction() as tx:
        _require_labellable(job_id, labels.lock_run(tx, job_id), label.criterion)
        labels.save(tx, job_id, label)
        return apply(tx, job_id)


def clear(db: Database, job_id: int, criterion: str = WHOLE_RUN) -> Outcome:
    """Remove the label that counts. A blind one that it outranked then counts again."""
    with db.transaction() as tx:
        run = labels.lock_run(tx, job_id)
        if criterion not in (given := run.labels):
            others = ", ".join(repr(name) for name in given if name)
            hint = f" Its labelled criteria are {others}: add --criterion." if others else ""
            what = f"on {criterion!r}" if criterion else "on the run itself"
            raise SweepbenchError(f"Job {job_id} has no label {what}.{hint}")
        _require_labellable(job_id, run, WHOLE_RUN)
        labels.remove(tx, job_id, given[criterion])
        return apply(tx, job_id)


def clear_blind(db: Database, job_id: int) -> Outcome:
    """Take a run out of the review's sample. Other labels on it stay."""
    with db.transaction() as tx:
        _require_labellable(job_id, labels.lock_run(tx, job_id), WHOLE_RUN)
        labels.remove_blind(tx, job_id)
        return apply(tx, job_id)


def reapply(db: Database, job_id: int) -> None:
    """For a job that has been judged again, whose outcome is now the machine's alone."""
    if labels.of_job(db, job_id):
        with db.transaction() as tx:
            if labels.lock_run(tx, job_id).state in _LABELLABLE:
                apply(tx, job_id)


def apply(tx: Transaction, job_id: int) -> Outcome:
    """Work the job's outcome out again from its checks, its verdicts and its labels."""
    run = labels.lock_run(tx, job_id)
    outcome = outcome_with(run.labels, run.checks, run.verdicts)
    labels.set_outcome(tx, job_id, outcome, machine=decide(run.checks + run.verdicts))
    return outcome


def outcome_with(
    given: Mapping[str, ReviewLabel], checks: Sequence[Score], verdicts: Sequence[Score]
) -> Outcome:
    """A label on a criterion replaces that verdict alone, so the other checks still count."""
    outcome = decide([*checks, *(_overruled(v, given.get(v.name)) for v in verdicts)])
    if (label := given.get(WHOLE_RUN)) is None:
        return outcome
    if label.passed:
        return Outcome("passed")
    return outcome if outcome.name == "failed" else Outcome("failed", "label", _describe(label))


def _overruled(verdict: Score, label: ReviewLabel | None) -> Score:
    if label is None or verdict.value in (None, label.passed):
        return verdict
    return Verdict(verdict.name, label.passed, _describe(label)).score


def _describe(label: ReviewLabel) -> str:
    said = f"{label.author} {'passed' if label.passed else 'failed'} it"
    return f"{said}: {label.note}" if label.note else f"{said}."


def _require_labellable(job_id: int, run: LabelledRun, criterion: str) -> None:
    if run.state not in _LABELLABLE or not run.checked:
        state = "pending" if run.state == "queued" else run.state
        raise SweepbenchError(f"Job {job_id} is {state}, so it has no finished run to label.")
    known = [verdict.name for verdict in run.verdicts if verdict.value is not None]
    if criterion == WHOLE_RUN or criterion in known:
        return
    if not known:
        raise SweepbenchError(f"Job {job_id} has no verdict to overrule. Label the run itself.")
    hint = did_you_mean(criterion, known) or f" It has {', '.join(map(repr, known))}."
    raise SweepbenchError(f"Job {job_id} has no criterion {criterion!r}.{hint}")
