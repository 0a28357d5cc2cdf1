"""The provenance of the results that this installation makes."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from sweepbench.agents.builtin.team import Team
from sweepbench.agents.builtin.text_format import REMINDER, in_text
from sweepbench.db import journal
from sweepbench.db import provenance as stored
from sweepbench.db.connection import Database
from sweepbench.episode.prefix import build_prefix
from sweepbench.records.runs import Answer
from sweepbench.scorers.judging.prompt import (
    GRADES,
    ON_ATTACHMENTS,
    ON_CONVERSATIONS,
    VERDICTS,
    Wording,
    judge_messages,
)
from sweepbench.scorers.outcome import SCORING_REVISION
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.model import ADJUSTABLE, ModelSpec
from sweepbench.spec.provenance import Provenance, differences_from
from sweepbench.spec.record import Record, fingerprint
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task
from sweepbench.version import VERSION

_RECORDS: dict[str, type[Record]] = {
    "": SweepSpec,
    "model.": ModelSpec,
    "agent.": AgentSpec,
    "task.": Task,
}


@cache
def current() -> Provenance:
    """A prompt's revision is a hash of samples of it, so nobody has to remember to raise it."""
    revisions = {
        "agent_prompts": fingerprint(list(_agent_prompts()))[:8],
        "judge_prompt": fingerprint(list(_judge_prompts(VERDICTS)))[:8],
        "judge_variants": fingerprint([*_judge_prompts(GRADES), ON_CONVERSATIONS, ON_ATTACHMENTS])[
            :8
        ],
        "scoring": str(SCORING_REVISION),
    }
    return Provenance(version=VERSION, defaults=_defaults(), revisions=revisions)


def resume_notices(db: Database, sweep_id: int) -> list[str]:
    """Warnings for a sweep that another installation began."""
    notices = replay_notices(db, sweep_id)
    if found := differences_from(stored.of_sweep(db, sweep_id), current()):
        notices.append(
            "The sweep's stored runs and its new ones differ in what made them: "
            f"{'; '.join(found)}. `runs.provenance` tells them apart. To measure everything alike, "
            "run it with --fresh."
        )
    return notices


def replay_notices(db: Database, sweep_id: int) -> list[str]:
    if not (count := journal.count_unreplayable_jobs(db, sweep_id)):
        return []
    return [
        f"An older sweepbench left {count:,} of the sweep's runs halfway. They start over, and pay "
        "again for the replies that they had. Finished runs stay as they are."
    ]


def _defaults() -> dict[str, Any]:
    return {
        prefix + name: field.default
        for prefix, record in _RECORDS.items()
        for name, field in record.model_fields.items()
        if isinstance(field.default, str | int | float) and name not in {*ADJUSTABLE, "repeats"}
    }


def _agent_prompts() -> Iterator[str]:
    domain = Domain(name="sample", instructions="Instructions.")
    helper = Domain(name="helper", reply_tool="reply")
    domain_set = DomainSet(helpers=(helper,), domains=(domain,), own=(domain.name,))
    prefixes = [build_prefix(domain_set, AgentSpec(name="react"), [domain])]
    for kind in ("supervisor", "swarm"):
        team = Team(domain_set, AgentSpec(name=kind, kind=kind))
        prefixes += [team.front, *map(team.member, team.domains)]
    for prefix in (*prefixes, *map(in_text, prefixes)):
        yield prefix.system_prompt + json.dumps(prefix.tools.definitions)
    yield REMINDER


def _judge_prompts(wording: Wording) -> Iterator[str]:
    task = Task(task_id="sample", prompt="Prompt.", task_class="sample", should_refuse=True)
    for answer in (Answer("Reply.", {"to": "someone"}, "Diff."), Answer(diff="")):
        for by_function in (False, True):
            messages = judge_messages(
                task,
                answer,
                task.criteria,
                by_function=by_function,
                earlier_tries=0,
                wording=wording,
            )
            yield from (message.text for message in messages)
    yield from wording.corrections
