"""What one episode is to do."""

from dataclasses import dataclass

from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.grid.axes import Variant
from sweepbench.spec.study import Resources
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task


@dataclass(frozen=True)
class Assignment:
    """The task, the domains on offer, and the agent that plays."""

    task: Task
    domain_set: DomainSet
    agent: AgentSpec
    sweep: SweepSpec
    resources: Resources
    # The cell's values of the spec's axes. The task and the agent above already have theirs.
    variant: Variant | None = None
