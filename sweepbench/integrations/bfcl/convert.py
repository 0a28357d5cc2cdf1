"""Writes a category as a dataset, its domains, a list of distractors and a spec."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sweepbench.errors import SweepbenchError
from sweepbench.integrations.bfcl.entry import RELEVANCE_CHECK, BfclEntry, convert_entry
from sweepbench.integrations.bfcl.source import LeftOut, read_category
from sweepbench.integrations.names import safe_name
from sweepbench.integrations.output import as_yaml, write_new

_CHECKS = Path(__file__).parent / "templates" / "checks.py"
_CREDIT = """\
# Imported from the Berkeley Function Calling Leaderboard, by the Gorilla team at UC Berkeley
# (ShishirPatil/gorilla, Apache-2.0).
"""
_SPEC = """\
name: {name}
# This model is simulated. To measure a real one, run with --model provider/model --fresh.
models:
  - {{name: dry, provider: sim, simulate: {{pass_rate: 0.85, decay: 0.01}}}}
datasets:
  - {{path: tasks.jsonl, name: {name}}}
# The list in domains/{name}.txt: {distractors} domains with other tasks' tools.
distractors: {name}
# 1 gives each task its own functions, as BFCL does. Each further domain is a distractor.
domain_counts: [1]
"""


@dataclass(frozen=True)
class ImportedTasks:
    category: str
    tasks: int
    domains: int
    distractors: int
    # The reason, by task id.
    left_out: dict[str, str]
    notices: tuple[str, ...]


def import_bfcl(
    file: Path, out: Path, *, answers: Path | None = None, keep_names: bool = True
) -> ImportedTasks:
    category = read_category(file, answers)
    entries, left_out = [], {}
    for task_id in category.questions:
        try:
            entries.append(convert_entry(category, task_id, keep_names=keep_names))
        except LeftOut as why:
            left_out[task_id] = str(why)
    if not entries:
        reasons = "".join(f"\n  {task_id}: {why}" for task_id, why in [*left_out.items()][:5])
        raise SweepbenchError(f"No task of {file} can be imported. The first reasons:{reasons}")

    name = safe_name(f"bfcl_{category.name}")
    by_domain = {entry.domain.name: entry for entry in entries}
    distractors = _distractors(list(by_domain.values()))
    files = {
        "tasks.jsonl": "".join(map(_task_line, entries)),
        "spec.yaml": _CREDIT + _SPEC.format(name=name, distractors=len(distractors)),
        f"domains/{name}.txt": "".join(f"{domain}\n" for domain in distractors),
    }
    for domain, entry in by_domain.items():
        content = entry.domain.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
        files[f"domains/{domain}/domain.yaml"] = _CREDIT + as_yaml(
            content | {"tools": content.get("tools", [])}
        )
    if any(entry.task.check == RELEVANCE_CHECK for entry in entries):
        files["checks.py"] = _CHECKS.read_text(encoding="utf-8")
    write_new(out, files)
    return ImportedTasks(
        category.name, len(entries), len(by_domain), len(distractors), left_out, category.notices
    )


def _task_line(entry: BfclEntry) -> str:
    fields = entry.task.model_dump(mode="json", exclude_unset=True)
    return json.dumps(fields, ensure_ascii=False) + "\n"


def _distractors(entries: list[BfclEntry]) -> list[str]:
    """The domains that can be added to any task without changing its right answer.

    That leaves out a domain with a system message, which would steer other tasks, and one with a
    function named like another task's, which would be as right to call as that task's own.
    """
    uses = Counter(function for entry in entries for function in entry.functions)
    return [
        entry.domain.name
        for entry in entries
        if entry.functions
        and not entry.domain.instructions
        and all(uses[function] == 1 for function in entry.functions)
    ]
