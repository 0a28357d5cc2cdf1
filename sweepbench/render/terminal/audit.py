"""An audit's result, for a terminal and as JSON."""

import json
from collections import Counter
from dataclasses import asdict

from sweepbench.audit.findings import AuditFinding
from sweepbench.audit.study import Audit, DatasetAudit
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.spec.model import ModelSpec


def print_audit(audit: Audit, judge: ModelSpec | None) -> None:
    findings = Counter(finding.dataset for finding in audit.findings)
    print_table(
        ["dataset", "tasks", "wrong versions tried", "findings", "criteria unchecked"],
        (
            [d.name, d.tasks, d.wrong_versions, findings[d.name], _unchecked(d)]
            for d in audit.datasets
        ),
    )
    for finding in (*audit.findings, *audit.unjudged):
        _print_finding(finding)
    _print_warnings(audit.warnings)
    say()
    if judge is None and any(dataset.unchecked_criteria for dataset in audit.datasets):
        say("Criteria are unchecked: --judge has the spec's judge grade the reference replies.")
    if judge is not None and judge.simulated:
        say("The judge is simulated, so its verdicts say nothing about the criteria.")
    if audit.unjudged:
        say(f"Replies left without a verdict: {len(audit.unjudged)}.")
    if audit.warnings:
        say(f"Warnings: {len(audit.warnings)}. --strict lists each, and counts it as a finding.")
    say(f"Findings: {len(audit.findings)}." if audit.findings else "No findings.")


def audit_json(audit: Audit, judge: ModelSpec | None) -> str:
    return json.dumps(
        {
            "datasets": [asdict(dataset) for dataset in audit.datasets],
            "findings": [asdict(finding) for finding in audit.findings],
            "unjudged": [asdict(finding) for finding in audit.unjudged],
            "warnings": [asdict(warning) for warning in audit.warnings],
            "judge": judge and judge.name,
            "simulated": bool(judge and judge.simulated),
        },
        indent=2,
    )


def _print_finding(finding: AuditFinding) -> None:
    say()
    say(f"{finding.dataset}, {finding.task_id}: {finding.kind}", style="bold")
    say(f"  {finding.detail}")


def _print_warnings(warnings: tuple[AuditFinding, ...]) -> None:
    """One example of each kind in a dataset, since its tasks tend to share their gaps."""
    groups: dict[tuple[str, str], list[AuditFinding]] = {}
    for warning in warnings:
        groups.setdefault((warning.dataset, warning.kind), []).append(warning)
    for first, *others in groups.values():
        more = f" and {len(others)} more" if others else ""
        say()
        say(f"Warning: {first.dataset}, {first.task_id}{more}: {first.kind}", style="bold")
        say(f"  {first.detail}")


def _unchecked(dataset: DatasetAudit) -> int:
    return sum(map(len, dataset.unchecked_criteria.values()))
