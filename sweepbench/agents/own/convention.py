"""How a factory's agent is called, which follows from what the factory returned."""

from collections.abc import Iterable
from typing import Any

from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import Runnable, RunnableAssign
from langgraph.pregel import Pregel


def takes_mapping(part: Any) -> bool:
    """Whether its first step needs `{"messages": [...]}`. Any other gets the list itself."""
    if isinstance(part, BasePromptTemplate):
        # LangChain gives a template with one variable its whole input as that variable.
        return len(part.input_variables) != 1
    for wrapped in ("first", "bound", "runnable"):
        if isinstance(inner := getattr(part, wrapped, None), Runnable):
            return takes_mapping(inner)
    return isinstance(part, Pregel | RunnableAssign)


def takes_inputs(agent: Any, names: Iterable[str]) -> bool:
    """Whether any of these can reach it beside the messages. A graph drops unknown keys."""
    if isinstance(agent, Pregel) and "__root__" not in agent.channels:
        return any(name in agent.channels for name in names)
    return takes_mapping(agent)


def has_async_part(part: Any) -> bool:
    """Whether a node, step or tool that can be seen from outside has only an async form."""
    if isinstance(part, Pregel):
        return any(has_async_part(node.bound) for node in part.nodes.values())
    if getattr(part, "afunc", None) or getattr(part, "coroutine", None):
        return getattr(part, "func", None) is None
    inner = [*getattr(part, "steps", ()), *getattr(part, "tools_by_name", {}).values()]
    if isinstance(bound := getattr(part, "bound", None), Runnable):
        inner.append(bound)
    return any(map(has_async_part, inner))
