"""The system prompt and tools that a built-in agent sent, built again from the stored sweep.

Stored domains are plain records, so none of the user's code runs here.
"""

import json

from sweepbench.agents.builtin.team import team_of
from sweepbench.agents.builtin.text_format import in_text
from sweepbench.agents.retrieval import prefix_for
from sweepbench.analysis.trace import Trace
from sweepbench.db.connection import Database
from sweepbench.db.queue.jobs import Claim
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.prefix import PromptPrefix
from sweepbench.records.runs import ToolCall, UserMessage
from sweepbench.render.numbers import counted
from sweepbench.render.trace import TraceLine
from sweepbench.version import VERSION
from sweepbench.worker.catalog import Catalog

# Takes no lease. It only lets the worker's own code put the job together.
_AS_CLAIM = """
    SELECT j.id AS job_id, j.attempt, j.repeat, j.cell_id, j.task_key, j.lost_leases,
           s.id AS sweep_id, s.revision AS sweep_revision, s.name AS sweep_name
    FROM store.jobs j
    JOIN store.cells c ON c.id = j.cell_id
    JOIN store.sweeps s ON s.id = c.sweep_id
    WHERE j.id = %(id)s
"""


def rebuilt_prompts(db: Database, trace: Trace) -> list[TraceLine]:
    """Empty for an agent that calls no model, and for a user's own, whose trace holds them."""
    [row] = db.run(_AS_CLAIM, id=trace.job_id)
    assignment = Catalog(db).look_up(Claim(**row._asdict())).assignment
    if assignment.agent.is_own or not assignment.agent.calls_model:
        return []
    lines = [TraceLine(_origin(trace), tone="note")]
    for who, prefix in _prefixes(assignment, trace).items():
        lines.append(TraceLine(f"System prompt of {who}", prefix.system_prompt))
        if tools := prefix.tools.functions:
            listed = "\n".join(json.dumps(tool, ensure_ascii=False) for tool in tools)
            lines.append(TraceLine(counted(len(tools), "tool"), listed))
    return lines


def _origin(trace: Trace) -> str:
    ran_with = (trace.provenance or {}).get("version", VERSION)
    if ran_with == VERSION:
        return "Built again from the stored sweep, as the worker builds it."
    return (
        f"Built again from the stored sweep by sweepbench {VERSION}. "
        f"Version {ran_with} made the run, and its own wording may have differed."
    )


def _prefixes(assignment: Assignment, trace: Trace) -> dict[str, PromptPrefix]:
    agent, domain_set = assignment.agent, assignment.domain_set
    if agent.kind not in ("supervisor", "swarm"):
        return _alone(assignment, trace)
    team = team_of(domain_set, agent)
    calls = (step for step in trace.trajectory or () if isinstance(step, ToolCall))
    handed_to = [call.name for call in calls if call.kind == "handoff" and call.status == "ok"]
    front = "the supervisor" if agent.kind == "supervisor" else "the front desk"
    return {front: team.front} | {
        f"the specialist for {team.domains[name].name}": team.member(name) for name in handed_to
    }


def _alone(assignment: Assignment, trace: Trace) -> dict[str, PromptPrefix]:
    """An agent that retrieves does so again after each message, by all that the user has said."""
    task, agent = assignment.task, assignment.agent
    asked = [m.text for m in task.earlier_messages if m.role == "user" and not m.calls]
    steps = trace.trajectory or ()
    said = [step.text for step in steps if isinstance(step, UserMessage) and not step.hangs_up]
    prefixes: dict[str, PromptPrefix] = {}
    last_sent = None
    for number, text in enumerate(said or [task.prompt], 1):
        asked.append(text)
        prefix = prefix_for(assignment.domain_set, agent, "\n".join(asked))
        if (sent := (prefix.system_prompt, prefix.tools.as_json)) != last_sent:
            who = f"the agent, from the user's message {number} on" if prefixes else "the agent"
            prefixes[who] = in_text(prefix) if agent.kind == "text_react" else prefix
        last_sent = sent
    return prefixes
