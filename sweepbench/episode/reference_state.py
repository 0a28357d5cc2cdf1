"""The state that a task's reference solution leaves, which `exact_state` compares runs with."""

import copy
from contextlib import closing
from functools import lru_cache

from sweepbench.environments.environment_set import EnvironmentSet
from sweepbench.episode.assignment import Assignment
from sweepbench.scorers.end_state import ReferenceStates
from sweepbench.scorers.matching.matchers import shown
from sweepbench.scorers.reference import reference_calls, reference_text, reply_call
from sweepbench.scorers.scorer import CheckCrashed
from sweepbench.spec.domain_set import choose_domains
from sweepbench.spec.record import restore
from sweepbench.spec.study import Resources
from sweepbench.spec.task import PlannedCall, Task


def reference_states(assignment: Assignment) -> ReferenceStates:
    """Played once for all of a task's runs, which share the result and must not change it."""
    seconds = assignment.sweep.tool_timeout_seconds
    return _play(assignment.resources, assignment.task.stored(), seconds)


# A task holds dicts and cannot be hashed, so its stored form is the key.
@lru_cache(maxsize=128)
def _play(resources: Resources, stored_task: str, seconds: float) -> ReferenceStates:
    task = restore(Task, stored_task)
    domain_set = choose_domains(resources, task.domains, len(task.domains))
    with closing(EnvironmentSet(domain_set, task, seconds)) as environments:
        for call in reference_calls(task, domain_set):
            _make(call, environments)
        before_reply = copy.deepcopy(environments.end_states())
        if reply := reply_call(task, domain_set, reference_text(task, domain_set)):
            _make(reply, environments)
        return ReferenceStates(before_reply, environments.end_states())


def _make(planned: PlannedCall, environments: EnvironmentSet) -> None:
    """A reference that went wrong must not be held against the agent."""
    call = environments.call(planned.tool_name, planned.arguments)
    if call.status != "ok" and not (planned.expect_failure and call.status == "failed"):
        raise CheckCrashed(
            f"exact_state needs the reference solution, but its call {call.name}"
            f"({shown(call.arguments)}) gave {shown(call.result)}. Correct or add oracle_plan."
        )
