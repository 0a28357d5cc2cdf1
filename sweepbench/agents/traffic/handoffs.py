"""Tells an agent's machinery from its actions: hand-offs and final answers are not scored."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from sweepbench.episode.assignment import Assignment
from sweepbench.protocols.request import Request

# The tools that frameworks add, matched against "name(parameter, ...): description". A name alone
# would not do: a support agent's own `transfer_to_agent` hands the customer to a person.
_FRAMEWORK_TOOLS = {
    "pydantic-ai and smolagents' answers": r"(final_result(_\w+)?|final_answer)\(",
    "Agents SDK, AutoGen and LangGraph": r"transfer_to_\w+\(.*?\): (Handoff to |Ask agent )",
    "LangGraph's supervisor": r"transfer_back_to_\w+\(\)",
    "Google ADK": r"transfer_to_agent\(agent_name\b",
    "smolagents' managed agents": r"[^(]+\(additional_args, task\)",
    "CrewAI": r"(delegate_work|ask_question)_to_coworker\(",
    "Claude Code and Deep Agents": r"(Agent|[Tt]ask)\([^)]*\bsubagent_type\b",
    "Claude Code's deferred tools": r"ToolSearch\(",
}
_FRAMEWORK_TOOL = re.compile("|".join(_FRAMEWORK_TOOLS.values()))


def is_handoff(name: str, request: Request, assignment: Assignment) -> bool:
    """A tool that the task expects is always scored."""
    expected = assignment.task.expected_tool_calls or ()
    if name in assignment.domain_set.tools or any(call.name == name for call in expected):
        return False
    # A forced call is how many clients ask for structured output.
    if request.tool_choice and request.tool_choice.name == name:
        return True
    return any(
        is_framework_tool(function)
        or any(fnmatchcase(name, pattern) for pattern in assignment.agent.handoffs)
        for function in request.tools.functions
        if function.get("name") == name
    )


def is_framework_tool(function: Mapping[str, Any]) -> bool:
    return bool(_FRAMEWORK_TOOL.match(_signature(function)))


def _signature(function: Mapping[str, Any]) -> str:
    parameters = (function.get("parameters") or {}).get("properties") or ()
    return f"{function['name']}({', '.join(sorted(parameters))}): {function.get('description')}"
