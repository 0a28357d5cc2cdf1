"""What can be known of an agent's first request without running it, for `plan`."""

from dataclasses import dataclass

from sweepbench.agents.prompt import full_briefing
from sweepbench.spec.scene import Scene
from sweepbench.spec.sweep import AgentSpec


@dataclass(frozen=True)
class Opening:
    # Without the task's prompt.
    characters: int
    tool_count: int
    # False where the agent may well send less, so that its jobs cannot be ruled out unseen.
    certain: bool = True


def opening_of(scene: Scene, agent: AgentSpec) -> Opening:
    if not agent.calls_model:
        return Opening(0, 0, certain=False)
    briefing = full_briefing(scene, agent)
    return Opening(briefing.characters, len(briefing.tools), certain=agent.kind == "react")


def uses_native_tools(agent: AgentSpec) -> bool:
    return agent.calls_model and agent.kind != "text_react"
