"""A person's verdict outranks the machine's, which is kept and returns if the label is cleared."""

from collections.abc import Mapping, Sequence

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.outcomes import labels
from sweepbench.db.outcomes.labels import WHOLE_RUN, LabelledRun, ReviewLabel
from sweepbench.errors import SweepbenchError, did_you_mean
from sweepbench.records.runs import Outcome, Score, Verdict
from sweepbench.scorers.outcome import decide
from sweepbench.search.driver import revise_answer

_LABELLABLE = ("passed", "failed", "unjudged")


def give(db: Database, job_id: int, *given: ReviewLabel) -> Outcome:
    """Store each label, in place of its author's earlier one, and return the run's outcome now."""
    with db.transaction() as tx:
        run = labels.lock_run(tx, job_id)
        for label in given:
            _require_labellable(job_id, run, label.criterion)
            labels.save(tx, job_id, label)
        return apply(tx, job_id)


def clear(db: Database, job_id: int, author: str, criterion: str = WHOLE_RUN) -> Outcome:
    """Remove the author's label. Everyone else's stay."""
    with db.transaction() as tx:
        run = labels.lock_run(tx, job_id)
        if not labels.remove(tx, job_id, author, criterion):
            others = [f"by {one.author} on {_subject(name)}" for name, one in run.labels.items()]
            hint = f" The labels that count are {', '.join(others)}." if others else ""
            raise SweepbenchError(
                f"Job {job_id} has no label by {author} on {_subject(criterion)}.{hint}"
            )
        _require_labellable(job_id, run, WHOLE_RUN)
        return apply(tx, job_id)


def clear_blind(db: Database, job_id: int, author: str) -> Outcome:
    """Take back the author's review of a run. Other labels on it stay."""
    with db.transaction() as tx:
        _require_labellable(job_id, labels.lock_run(tx, job_id), WHOLE_RUN)
        labels.remove_blind(tx, job_id, author)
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
    if outcome.name != run.state:
        revise_answer(tx, job_id)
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


def _subject(criterion: str) -> str:
    return f"the criterion {criterion!r}" if criterion else "the run itself"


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
