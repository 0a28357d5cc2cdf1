"""An agent as a spec describes it: a built-in design with its options, or the user's own."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from sweepbench.spec.record import Record, Written

AgentKind = Literal[
    "react", "text_react", "supervisor", "swarm", "tool_search", "oracle", "do_nothing", "custom"
]
# The kinds in which one model calls all the tools itself.
SINGLE_LOOP: tuple[AgentKind, ...] = ("react", "text_react")
_PROMPTED: tuple[AgentKind, ...] = (*SINGLE_LOOP, "supervisor", "swarm", "tool_search", "custom")


@dataclass(frozen=True)
class OnlyFor:
    """Marks an option that only these kinds of agent take. The reader refuses it on others."""

    kinds: tuple[AgentKind, ...]


class AgentSpec(Record):
    name: Annotated[str, Written(inferred=True)] = Field(description="Its label in results.")
    kind: Annotated[AgentKind, Written(bare=True)] = Field(
        default="react", description="Its design."
    )
    tools: Annotated[tuple[str, ...] | None, OnlyFor(SINGLE_LOOP)] = Field(
        default=None, description="Offer only these tools and the reply tool."
    )
    system_prompt: Annotated[str | None, OnlyFor(_PROMPTED)] = Field(
        default=None, description="Replaces the prompt's opening; the domains' instructions follow."
    )
    retrieve_context: Annotated[bool, OnlyFor(SINGLE_LOOP)] = Field(
        default=False, description="Put the best-matching documents into the prompt."
    )
    top_k: Annotated[PositiveInt, OnlyFor((*SINGLE_LOOP, "tool_search"))] = Field(
        default=3, description="How many documents or domains are retrieved."
    )
    factory: Annotated[str | None, OnlyFor(("custom",))] = Field(
        default=None, description="Your own agent: file.py:function or package.module:function."
    )

    @property
    def calls_model(self) -> bool:
        return self.kind not in ("oracle", "do_nothing")
