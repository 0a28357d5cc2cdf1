"""Tests a study's tasks themselves, before any model is measured on them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from sweepbench.audit.findings import AuditFinding, TaskAudit
from sweepbench.audit.task import audit_task
from sweepbench.environments.registry import require_ready
from sweepbench.errors import Exit
from sweepbench.records.runs import judge_error
from sweepbench.scorers.judging.judge import needs_judge
from sweepbench.scorers.matching.matchers import shown
from sweepbench.scorers.scorer import Scorer
from sweepbench.spec.grid.axes import paraphrases_needed
from sweepbench.spec.study import Study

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
    results = [audit_task(study, d.name, task) for d in study.datasets for task in d.tasks]
    needed = paraphrases_needed(study.spec.axes)
    for result in results:
        if (given := len(result.task.paraphrases)) < needed:
            what = f"The axis asks for wording {needed}, but its `paraphrases` number {given}."
            result.report("missing_wording", f"{what} Add to them.")
    if judge is not None:
        pool = ThreadPoolExecutor(_JUDGED_AT_ONCE)
        try:
            list(pool.map(partial(_judge_reference, judge), results))
            # The simulated judge reads no criterion, so it cannot tell a wrong answer.
            if not (study.spec.judge and study.spec.judge.simulated):
                # These come last, so that they cannot use up the budget of those above.
                list(pool.map(partial(_judge_wrong_versions, judge), results))
        finally:
            # A Ctrl-C must not wait for threads that are waiting out an outage.
            pool.shutdown(wait=False, cancel_futures=True)
    found = [finding for result in results for finding in result.findings]
    warnings = [warning for result in results for warning in result.warnings]
    if strict:
        found, warnings = found + warnings, []
    return Audit(
        tuple(_summary(dataset.name, results) for dataset in study.datasets),
        tuple(finding for finding in found if finding.kind != "judge_error"),
        tuple(finding for finding in found if finding.kind == "judge_error"),
        tuple(warnings),
    )


def _summary(dataset: str, results: list[TaskAudit]) -> DatasetAudit:
    own = [result for result in results if result.dataset == dataset]
    unjudged = [result.task for result in own if not result.is_judged]
    unchecked = {task.task_id: task.judged_names for task in unjudged if task.judged_names}
    return DatasetAudit(dataset, len(own), sum(result.wrong_versions for result in own), unchecked)


def _judge_reference(judge: Scorer, result: TaskAudit) -> None:
    """The reference reply must pass, and that of an agent that does nothing must not."""
    if result.reference_run is None or not needs_judge(result.task, result.reference_run):
        return
    verdicts = list(judge(result.task, result.reference_run))
    for verdict in verdicts:
        if verdict.fails_as in ("rubric", "low_score"):
            what = f"The reference reply fails {shown(verdict.name)}: {verdict.reason}"
            fix = "" if result.task.reference_reply else " The task needs a reference_reply."
            result.report("judge_fails_oracle", what + fix)
    if judge_error(verdicts) is None and result.idle_run is not None:
        verdicts = list(judge(result.task, result.idle_run))
        if not any(verdict.fails_as for verdict in verdicts):
            what = f"An agent that only replies {shown(result.idle_run.reply)} passes."
            result.report("doing_nothing_passes", f"{what} Make a criterion ask for more.")
    if (error := judge_error(verdicts)) is not None:
        result.report("judge_error", error)
    result.is_judged = error is None


def _judge_wrong_versions(judge: Scorer, result: TaskAudit) -> None:
    for run, kind, detail in result.left_to_judge:
        verdicts = list(judge(result.task, run))
        if (error := judge_error(verdicts)) is not None:
            result.report("judge_error", error, only_warn=True)
        elif not any(verdict.fails_as for verdict in verdicts):
            result.report(kind, f"{detail} The judge passed it on the present criteria.")
