"""Tests a study's tasks themselves, before any model is measured on them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from sweepbench.audit.findings import AuditFinding, TaskAudit
from sweepbench.audit.task import audit_task
from sweepbench.environments.registry import require_ready
from sweepbench.errors import Exit
from sweepbench.records.runs import Run, judge_error
from sweepbench.scorers.judging.judge import needs_judge
from sweepbench.scorers.matching.matchers import shown
from sweepbench.scorers.scorer import Scorer
from sweepbench.spec.grid.axes import paraphrases_needed
from sweepbench.spec.study import Study
from sweepbench.spec.task import Task

_JUDGED_AT_ONCE = 8


@dataclass(frozen=True)
class DatasetAudit:
    name: str
    tasks: int
    wrong_versions: int
    # The names of the criteria that have no verdict, by task.
    unchecked_criteria: dict[str, list[str]]


@dataclass(frozen=True)
class Audit:
    datasets: tuple[DatasetAudit, ...]
    findings: tuple[AuditFinding, ...]
    # Cases in which the judge gave no verdict. They do not count against the task.
    unjudged: tuple[AuditFinding, ...]
    # These leave the exit code alone. A strict audit has none, since it counts them as findings.
    warnings: tuple[AuditFinding, ...] = ()

    @property
    def exit_code(self) -> Exit:
        if self.findings:
            return Exit.GATE_FAILED
        return Exit.INCOMPLETE if self.unjudged else Exit.DONE


def audit(study: Study, judge: Scorer | None = None, *, strict: bool = False) -> Audit:
    """Without a judge, no model is called and every criterion is listed as unchecked."""
    tasks = [task for dataset in study.datasets for task in dataset.tasks]
    require_ready(study.resources.domains.values(), tasks)
    results = [
        _audit_unless_shared(study, d.name, task) for d in study.datasets for task in d.tasks
    ]
    needed = paraphrases_needed(study.spec.axes)
    for result in results:
        if (given := len(result.task.paraphrases)) < needed:
            what = f"The axis asks for wording {needed}, but its `paraphrases` number {given}."
            result.findings.append(result.finding("missing_wording", f"{what} Add to them."))
    judged = [False] * len(results)
    if judge is not None:
        pool = ThreadPoolExecutor(_JUDGED_AT_ONCE)
        try:
            judged = list(pool.map(partial(_add_verdicts, judge), results))
            # The simulated judge reads no criterion, so it cannot tell a wrong answer.
            if not (study.spec.judge and study.spec.judge.simulated):
                # These come last, so that they cannot use up the budget of those above.
                list(pool.map(partial(_judge_wrong_versions, judge), results))
        finally:
            # A Ctrl-C must not wait for threads that are waiting out an outage.
            pool.shutdown(wait=False, cancel_futures=True)
    datasets = []
    for dataset in study.datasets:
        own = [
            pair for pair in zip(results, judged, strict=True) if pair[0].dataset == dataset.name
        ]
        unchecked = [r.task for r, is_judged in own if r.task.judged_names and not is_judged]
        datasets.append(
            DatasetAudit(
                name=dataset.name,
                tasks=len(own),
                wrong_versions=sum(result.wrong_versions for result, _ in own),
                unchecked_criteria={task.task_id: task.judged_names for task in unchecked},
            )
        )
    found = [finding for result in results for finding in result.findings]
    warnings = [warning for result in results for warning in result.warnings]
    if strict:
        found, warnings = found + warnings, []
    return Audit(
        tuple(datasets),
        tuple(finding for finding in found if finding.kind != "judge_error"),
        tuple(finding for finding in found if finding.kind == "judge_error"),
        tuple(warnings),
    )


def _audit_unless_shared(study: Study, dataset: str, task: Task) -> TaskAudit:
    """An audit makes wrong calls on purpose, and a shared server would really act on them."""
    resources = study.resources
    names = (*task.domains, *resources.helpers(task.domains))
    if shared := [name for name in names if resources.domains[name].is_shared]:
        result = TaskAudit(dataset, task)
        what = (
            f"It was not audited, since that would make wrong calls to the server of {shared[0]}."
        )
        result.warnings.append(result.finding("not_audited", what))
        return result
    return audit_task(study, dataset, task)


def _judge_wrong_versions(judge: Scorer, result: TaskAudit) -> None:
    for wrong in result.left_to_judge:
        verdicts = list(judge(result.task, wrong.run))
        if (error := judge_error(verdicts)) is not None:
            result.warnings.append(result.finding("judge_error", error))
        elif not any(verdict.fails_as for verdict in verdicts):
            detail = f"{wrong.warning.detail} The judge passed it on the present criteria."
            found = result.findings if wrong.warning.kind == "near_miss_passes" else result.warnings
            found.append(result.finding(wrong.warning.kind, detail))


def _add_verdicts(judge: Scorer, result: TaskAudit) -> bool:
    """Adds what the judge finds. Returns whether it gave every verdict."""
    reference = result.reference_run
    if reference is None or not needs_judge(result.task, reference):
        return False
    found = list(_judge_task(judge, result, reference))
    result.findings += found
    return all(finding.kind != "judge_error" for finding in found)


def _judge_task(judge: Scorer, result: TaskAudit, reference: Run) -> Iterator[AuditFinding]:
    verdicts = list(judge(result.task, reference))
    for verdict in verdicts:
        if verdict.fails_as in ("rubric", "low_score"):
            what = f"The reference reply fails {shown(verdict.name)}: {verdict.reason}"
            fix = "" if result.task.reference_reply else " The task needs a reference_reply."
            yield result.finding("judge_fails_oracle", what + fix)
    if judge_error(verdicts) is None and result.idle_run is not None:
        verdicts = list(judge(result.task, result.idle_run))
        if not any(verdict.fails_as for verdict in verdicts):
            what = f"An agent that only replies {shown(result.idle_run.reply)} passes."
            yield result.finding("doing_nothing_passes", f"{what} Make a criterion ask for more.")
    if (error := judge_error(verdicts)) is not None:
        yield result.finding("judge_error", error)
