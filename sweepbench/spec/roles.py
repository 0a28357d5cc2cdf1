"""The models that a job calls besides the one being measured. Each has a role, such as judge.

Probes, rate limits, pauses, the budget and the estimate all go over roles, so none of them needs
to know what a role is for.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

# `status` needs the roles' names, and would spend a quarter of its time on building these records.
if TYPE_CHECKING:
    from sweepbench.spec.model import ModelSpec
    from sweepbench.spec.sweep import SweepSpec
    from sweepbench.spec.task import Task


@dataclass(frozen=True, kw_only=True)
class Role:
    # Its key in the table `roles`.
    name: str
    # The spec's key that names its model.
    spec_key: str
    # What messages call it.
    noun: str
    # How many calls one run of a task is likely to make. A task with 0 does not need the role.
    calls_for: Callable[["Task"], int] = field(compare=False)
    # A guess at the size of each call, not counting the task's prompt.
    tokens_per_call: int
    # The parts of a task that reach its model. If they are unchanged, its calls can be reused.
    reads: Callable[["Task"], object] = field(compare=False)


JUDGE = Role(
    name="judge",
    spec_key="judge",
    noun="judge",
    calls_for=lambda task: bool(task.criteria) + bool(task.rubrics),
    tokens_per_call=600,
    reads=lambda task: (task.criteria, task.rubrics, task.judge_sees),
)
USER = Role(
    name="user",
    spec_key="user_model",
    noun="user model",
    # It writes every message that is not fixed, and one more to hang up.
    calls_for=lambda task: (
        max(task.likely_exchanges - len(task.fixed_messages), 0) + 1 if task.simulated_user else 0
    ),
    tokens_per_call=1200,
    reads=lambda task: task.simulated_user,
)
ROLES = (JUDGE, USER)
# No spec names it and no run calls it. Only a sweep of `improve` has one.
PROPOSER = Role(
    name="proposer",
    spec_key="--proposer",
    noun="proposer",
    calls_for=lambda _: 0,
    tokens_per_call=4000,
    reads=lambda _: None,
)


def roles_of(spec: "SweepSpec") -> dict[Role, "ModelSpec"]:
    """Each role for which the spec names a model."""
    fixed = {role: model for role in ROLES if (model := getattr(spec, role.spec_key))}
    wanted = {name for agent in spec.agents for name in agent.models.values()}
    return fixed | {other_model(m.name): m for m in spec.other_models if m.name in wanted}


def other_model(name: str) -> Role:
    """The role of one of `other_models`. Its calls are the agent's, and count in a run's cost."""
    return Role(
        name=f"other_models.{name}",
        spec_key="other_models",
        noun="model",
        calls_for=lambda _: 1,
        tokens_per_call=500,
        reads=lambda _: None,
    )
