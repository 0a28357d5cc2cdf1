"""What can be known of an agent's first request without running it, for `plan`."""

from dataclasses import dataclass, replace

from sweepbench.agents.builtin.team import team_of
from sweepbench.agents.builtin.text_format import in_text
from sweepbench.agents.retrieval import prefix_for
from sweepbench.episode.treatments.distractors import sides_of
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import DomainSet


@dataclass(frozen=True)
class FirstRequest:
    # Without the task's prompt.
    characters: int
    tool_count: int
    # False where the agent may well send less, so that only running a job shows whether it fits.
    certain: bool = True
    # In a team: the prompt of the specialist who does the work, and the turns spent handing over.
    specialist_characters: int = 0
    hand_off_turns: int = 0
    # For an agent with its own tools: the distractors, which are sent whatever else it sends.
    added: "FirstRequest | None" = None


def first_request_of(domain_set: DomainSet, agent: AgentSpec, prompt: str) -> FirstRequest:
    if not agent.calls_model:
        return FirstRequest(0, 0, certain=False)
    if agent.kind in ("supervisor", "swarm"):
        team = team_of(domain_set, agent)
        own = [team.member(name) for name, d in team.domains.items() if d.name in domain_set.own]
        return FirstRequest(
            team.front.characters,
            len(team.front.tools),
            specialist_characters=max((member.characters for member in own), default=0),
            # A supervisor's specialist also reports back.
            hand_off_turns=len(own) * (2 if agent.kind == "supervisor" else 1),
        )
    prefix = prefix_for(domain_set, agent, prompt)
    if agent.kind == "text_react":
        prefix = in_text(prefix)
    first = FirstRequest(prefix.characters, len(prefix.tools), certain=not agent.is_own)
    if not agent.own_tools:
        return first
    sides = sides_of(domain_set)
    added = FirstRequest(sum(s.characters for s in sides), sum(len(s.tools) for s in sides))
    return replace(first, added=added)


def shares_first_request(agent: AgentSpec) -> bool:
    """Whether all tasks on one set of domains start alike, as they do without retrieval."""
    return not (agent.retrieve_context or agent.kind == "tool_search")


def uses_native_tools(agent: AgentSpec) -> bool:
    return agent.calls_model and agent.kind != "text_react"
