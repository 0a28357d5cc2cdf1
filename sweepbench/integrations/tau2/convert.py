"""Writes a domain of tau2-bench as a dataset, a domain and a spec."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sweepbench.diagnostics import listing
from sweepbench.errors import SweepbenchError
from sweepbench.integrations.output import write_new
from sweepbench.integrations.tau2.checkout import Checkout, ConversationRules
from sweepbench.integrations.tau2.domain import ImportedDomain, convert_domain
from sweepbench.integrations.tau2.source import TaskFile, read_tasks
from sweepbench.integrations.tau2.task import ImportedTask, TaskConverter

_SPEC = """\
# Imported from tau2-bench, by Sierra Research (sierra-research/tau2-bench, MIT).
# Version {version}, commit {commit}.
name: {name}
# These models are simulated. For real runs, tau2's leaderboard advises this user model:
#   {{provider: openai, model: gpt-5.2}}
models:
  - {{name: dry, provider: sim, simulate: {{pass_rate: 0.85, decay: 0.01}}}}
user_model: {{name: dry-user, provider: sim}}
{judge}datasets:
  - {{path: tasks.jsonl, name: {name}}}
# 1 is tau2's own prompt. Each further domain is a distractor.
domain_counts: [1]
"""
_JUDGE = "judge: {name: dry-judge, provider: sim}\n"


@dataclass(frozen=True)
class Tau2Import:
    version: str
    commit: str
    tasks: int
    judged: int
    passed_by_doing_nothing: int
    # Doing nothing meets their other criteria, so the judge would decide.
    left_to_judge: int
    notices: tuple[str, ...]


def import_tau2(
    root: Path, domain: str, out: Path, *, split: str | None = None, tasks: Path | None = None
) -> Tau2Import:
    checkout = Checkout(root)
    rules = checkout.rules()
    imported = convert_domain(checkout, domain, rules)
    source = read_tasks(checkout, domain, tasks, split)
    _check_domain(source, domain)
    origin = {"version": checkout.version, "commit": checkout.commit() or "unknown"}
    limits = {name: source.info.get(name) for name in ("max_steps", "max_errors")}
    recorded: dict[str, Any] = {n: v for n, v in limits.items() if isinstance(v, int) and v > 0}
    limited = replace(rules, **recorded)
    converter = TaskConverter(checkout, imported, limited, {"tau2": origin})
    converted = [_convert(converter, written, source.path) for written in source.tasks]

    rows = [task.fields for task in converted]
    judged = sum("acceptance_criteria" in row for row in rows)
    files = {
        "tasks.jsonl": "".join(json.dumps(row) + "\n" for row in rows),
        "spec.yaml": _SPEC.format(name=imported.name, judge=_JUDGE if judged else "", **origin),
    }
    write_new(out, files | {f"domains/{imported.name}/{n}": t for n, t in imported.files.items()})
    idle = [row.get("doing_nothing_passes") for row in rows]
    return Tau2Import(
        **origin,
        tasks=len(rows),
        judged=judged,
        passed_by_doing_nothing=idle.count(True),
        left_to_judge=idle.count(None),
        notices=(
            *_about_versions(checkout, imported, source, rules, limited),
            *_about_gold_calls(converted),
        ),
    )


def _convert(converter: TaskConverter, written: dict[str, Any], path: Path) -> ImportedTask:
    try:
        return converter.convert(written)
    except SweepbenchError:
        raise
    except ValidationError as error:
        first = error.errors()[0]
        what = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except Exception as error:
        what = f"{type(error).__name__}: {error}"
    raise SweepbenchError(
        f"{path}: the task {written['id']!r} cannot be imported: {what.rstrip('.')}. "
        "Correct the task, or check that it belongs to this domain and this version of tau2."
    )


def _check_domain(source: TaskFile, domain: str) -> None:
    """Another domain's gold calls would all raise, and then doing nothing would pass."""
    named = [source.environment.get("domain_name")]
    for task in source.tasks:
        match task:
            case {"user_scenario": {"instructions": {"domain": name}}}:
                named.append(name)
    for name in named:
        # telecom-workflow is telecom with its policy in other words.
        if name and str(name).partition("-")[0] != domain:
            raise SweepbenchError(
                f"{source.path} holds tasks of the domain {name!r}, not of {domain!r}. "
                "Change --domain or --tasks."
            )


def _about_versions(
    checkout: Checkout,
    domain: ImportedDomain,
    source: TaskFile,
    usual: ConversationRules,
    limited: ConversationRules,
) -> Iterator[str]:
    if not checkout.is_current:
        yield (
            f"This checkout calls itself {checkout.version}. Its tasks, tools and prompts are "
            "used with the conversation rules of 1.0.1, and its rates do not compare with 1.0.1's."
        )
    if limited != usual:
        yield (
            f"The tasks carry the limits that {source.path.name} was recorded with: "
            f"{limited.max_steps} steps and {limited.max_errors} errors, where tau2's defaults "
            f"are {usual.max_steps} and {usual.max_errors}."
        )
    if source.environment.get("policy", domain.policy) != domain.policy:
        yield f"{source.path.name} was recorded with another policy. The checkout's is used."


def _about_gold_calls(tasks: list[ImportedTask]) -> Iterator[str]:
    if failing := [task for task in tasks if task.failing_gold_calls]:
        yield (
            f"Gold calls raise an error in {len(failing):,} of the tasks "
            f"({listing([task.fields['task_id'] for task in failing])}), "
            f"{sum(task.failing_gold_calls for task in failing):,} in all. "
            "They are passed over, as in tau2."
        )
    for task in tasks:
        if task.gold_failure:
            yield f"The gold calls of {task.fields['task_id']} do not pass. {task.gold_failure}"
