"""What an audit can find."""

from dataclasses import dataclass, field
from typing import Literal

from sweepbench.records.runs import Run
from sweepbench.spec.task import Task

Kind = Literal[
    "oracle_call_fails",
    "oracle_fails",
    "check_crashes",
    "doing_nothing_passes",
    "needless_call_passes",
    "dropped_call_passes",
    "changed_argument_passes",
    "near_miss_passes",
    "no_edit_passes",
    "broken_edit_passes",
    "missing_wording",
    "judge_fails_oracle",
    "judge_error",
    # These are warnings unless the audit is strict.
    "wrong_recipient_passes",
    "extra_reply_passes",
    "early_reply_passes",
    "reordered_calls_pass",
    "batched_calls_pass",
    "unconfirmed_call_passes",
    "extra_write_passes",
    "negated_answer_passes",
    "stuffed_answer_passes",
    "not_audited",
]


@dataclass(frozen=True)
class AuditFinding:
    dataset: str
    task_id: str
    kind: Kind
    detail: str


@dataclass(frozen=True)
class LeftToJudge:
    """A wrong version that passes every check, and that a criterion could still catch."""

    run: Run
    # The warning to give if the judge passes it too.
    warning: AuditFinding


@dataclass
class TaskAudit:
    dataset: str
    task: Task
    findings: list[AuditFinding] = field(default_factory=list)
    warnings: list[AuditFinding] = field(default_factory=list)
    wrong_versions: int = 0
    reference_run: Run | None = None
    # Set if action is required, and only the judge can fail an agent that does nothing.
    idle_run: Run | None = None
    left_to_judge: list[LeftToJudge] = field(default_factory=list)

    def finding(self, kind: Kind, detail: str) -> AuditFinding:
        return AuditFinding(self.dataset, self.task.task_id, kind, detail)
