"""What one episode is to do."""

from dataclasses import dataclass

from sweepbench.environments.state import domain_with_workspace
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.grid.axes import Variant
from sweepbench.spec.grid.faults import FaultPlan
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
    # It tells a sweep's jobs apart, and is the same in each attempt and in a sweep that reuses it.
    job_name: str = ""
    # An earlier run has shown that this user's agent sends the system prompt that it is given.
    passes_prompt_on: bool = False
    repeat: int = 1

    @property
    def workspace_of_program(self) -> Domain | None:
        """The domain in whose workspace the agent is started, if any."""
        return domain_with_workspace(self.domain_set) if self.agent.works_in_workspace else None

    @property
    def faults(self) -> FaultPlan | None:
        """None also where no model would see a result: with the oracle, or in a single turn."""
        fault = self.variant and self.variant.fault
        if not fault or not self.agent.calls_model or self.task.single_turn:
            return None
        replier = self.domain_set.replier
        seed = f"{self.sweep.seed}:{self.task.task_id}:{self.repeat}"
        return FaultPlan(fault, seed, replier.reply_tool if replier else None)
