"""tau2's reward, less the part that needs a judge."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

from sweepbench.diagnostics import listing
from sweepbench.integrations.tau2.database import Changes
from sweepbench.integrations.tau2.world import INITIAL_STATE, LoadedDomain, World, load_domain
from sweepbench.records.runs import AgentMessage, ModelStep, Run, ToolCall, UserCall
from sweepbench.scorers.matching.matchers import shown
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain
from sweepbench.spec.task import Task
from sweepbench.spec.tau2 import Tau2Action, Tau2Criteria

# The statuses of calls that reached a tool.
_RAN = ("ok", "failed")


def failure_of_run(task: Task, domains: Iterable[Domain], agent: AgentSpec, run: Run) -> str | None:
    """Why tau2 would give the run a reward of 0, or None if it would give 1."""
    assert task.tau2_criteria is not None
    code = next((domain.code for domain in domains if domain.tau2), None)
    if code is None:
        raise ValueError("tau2_criteria needs a domain that `import tau2` wrote.")
    calls = [
        (_as_action(step), step.status)
        for step in run.steps
        if isinstance(step, UserCall)
        or (isinstance(step, ToolCall) and step.kind == "task" and not step.failed_by_fault)
    ]
    return failure(
        load_domain(code),
        task.state.get(INITIAL_STATE),
        task.tau2_criteria,
        made=[action for action, status in calls if status in _RAN],
        refused=[action for action, status in calls if status == "unknown"],
        said=list(_said(agent, run)),
    )


def failure(
    domain: LoadedDomain,
    initial_state: dict[str, Any] | None,
    criteria: Tau2Criteria,
    *,
    made: Sequence[Tau2Action] = (),
    refused: Sequence[Tau2Action] = (),
    said: Sequence[str] = (),
) -> str | None:
    """Each part of the reward that these calls and the agent's texts do not earn."""
    world = World(domain, initial_state)
    for call in made:
        if world.may_write(call.name):
            world.call(call.name, call.arguments, call.requestor)
    reasons = []
    if criteria.db is not None:
        gold = _gold_changes(domain, json.dumps(initial_state), criteria.stored())
        if paths := sorted({path for path, _ in world.changes().items() ^ gold.items()}):
            reasons.append(f"DB: the end state differs from the gold one in {listing(paths)}.")
    reasons += [
        f"ENV_ASSERTION: {wanted.func_name}({shown(wanted.arguments)}) "
        f"did not return {wanted.assert_value}."
        for wanted in criteria.env_assertions
        if not world.holds(wanted)
    ]
    reasons += [
        f"ACTION: no call matches {wanted.name}({shown(wanted.arguments)})."
        for wanted in criteria.actions
        if not is_made(wanted, [*made, *refused])
    ]
    reasons += [
        f"COMMUNICATE: the agent never wrote {shown(wanted)}."
        for wanted in criteria.communicate_info
        if not is_said(wanted, said)
    ]
    return " ".join(reasons) or None


def is_made(wanted: Tau2Action, calls: Iterable[Tau2Action]) -> bool:
    """As in tau2, it does not matter who made the call, or whether it worked."""

    def matches(call: Tau2Action) -> bool:
        names = call.arguments if wanted.compare_args is None else wanted.compare_args
        ours, theirs = (
            {n: a.arguments[n] for n in names if n in a.arguments} for a in (wanted, call)
        )
        return ours == theirs

    return any(call.name == wanted.name and matches(call) for call in calls)


def is_said(wanted: str, texts: Iterable[str]) -> bool:
    return any(wanted.lower() in text.lower().replace(",", "") for text in texts)


# Dicts cannot be hashed, so their JSON is the key.
@lru_cache(maxsize=4096)
def _gold_changes(domain: LoadedDomain, initial_state: str, criteria: str) -> Changes:
    world = World(domain, json.loads(initial_state))
    for action in Tau2Criteria.model_validate_json(criteria).db or ():
        world.make_gold_call(action)
    return world.changes()


def _as_action(step: ToolCall | UserCall) -> Tau2Action:
    side = "user" if isinstance(step, UserCall) else "assistant"
    return Tau2Action(name=step.name, arguments=step.arguments, requestor=side)


def _said(agent: AgentSpec, run: Run) -> Iterator[str]:
    """What the user was told, and the text beside calls, which tau2 counts too."""
    yield from run.replies
    yield from (step.text for step in run.steps if isinstance(step, AgentMessage))
    # An agent that writes its calls as text would get credit for their arguments.
    if agent.kind != "text_react":
        for step, following in pairwise(run.steps):
            is_beside_call = isinstance(following, ToolCall) and following.kind != "handoff"
            if isinstance(step, ModelStep) and is_beside_call:
                yield step.text
