"""What an audit can find."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from sweepbench.records.runs import Run
from sweepbench.spec.task import Task

# These leave the exit code alone, unless the audit is strict.
WarningKind = Literal[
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
    WarningKind,
]


@dataclass(frozen=True)
class AuditFinding:
    dataset: str
    task_id: str
    kind: Kind
    detail: str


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
    # Wrong versions that pass every check, each with what to report if the judge passes it too.
    left_to_judge: list[tuple[Run, Kind, str]] = field(default_factory=list)
    # Whether the judge gave every verdict on the reference solution.
    is_judged: bool = False

    def report(self, kind: Kind, detail: str, *, only_warn: bool = False) -> None:
        found = self.warnings if only_warn or kind in get_args(WarningKind) else self.findings
        found.append(AuditFinding(self.dataset, self.task.task_id, kind, detail))
