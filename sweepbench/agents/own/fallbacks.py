"""Other ways to call a user's agent, for factories that do not follow the published contract.

Release 1 accepted two things that cannot be seen from outside an agent: a chain or function that
wants `{"messages": [...]}`, and an async part in an agent whose `build` is not async. This module
keeps those working. New features belong in the contract, not here.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.runnables import Runnable
from langgraph.pregel import Pregel


@dataclass(frozen=True)
class Convention:
    """How an agent is called: with a mapping or a list of messages, and by `ainvoke` or not."""

    takes_mapping: bool
    is_async: bool


class FailedOnBothInputs(Exception):
    """`args` holds the agent's error on a list of messages, and its error on a mapping."""


def call_with_fallbacks(
    call: Callable[[Convention], Any], published: Convention, has_acted: Callable[[], bool]
) -> Any:
    """Call in the published way, then in the others, for as long as a failure has had no effect.

    A failure has had none until the agent has called the model or a tool.
    """
    # The list comes first: code that wants one would take a mapping's keys for messages, and go on.
    untried = [published]
    if not published.takes_mapping:
        untried.append(replace(published, takes_mapping=True))
    errors: dict[bool, Exception] = {}
    while untried:
        convention = untried.pop(0)
        try:
            return call(convention)
        except Exception as error:
            if has_acted():
                raise
            # A part that has no async form says nothing about why the synchronous call failed.
            if convention.takes_mapping not in errors or not isinstance(error, NotImplementedError):
                errors[convention.takes_mapping] = error
            # These are what LangChain raises when a synchronous call reaches an async part.
            if not convention.is_async and isinstance(error, TypeError | NotImplementedError):
                untried.append(replace(convention, is_async=True))
    raise errors[True] if published.takes_mapping else FailedOnBothInputs(*errors.values())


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
