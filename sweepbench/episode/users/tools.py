"""The user's own tools, such as the settings of their phone. The agent never sees them."""

import copy
from typing import Any

from sweepbench.episode.episode import Episode
from sweepbench.records.runs import CallStatus, UserCall
from sweepbench.spec.domain import Domain, Tool


def user_tools(episode: Episode) -> dict[str, tuple[Domain, Tool]]:
    """Those of the task's own domains. A distractor gives the user nothing."""
    user = episode.task.simulated_user
    return {
        tool.name: (domain, tool)
        for domain in episode.domain_set.needed.values()
        for tool in domain.user_tools
        if user and (user.tools is None or tool.name in user.tools)
    }


def call_as_user(episode: Episode, name: str, arguments: dict[str, Any]) -> UserCall:
    """Run the call in the environment that the agent's tools use, and record it."""
    status: CallStatus = "unknown"
    text = episode.domain_set.unknown_tool_error(name)
    if found := user_tools(episode).get(name):
        domain, tool = found
        result = episode.environments.get(domain).call(tool, copy.deepcopy(arguments))
        status, text = "failed" if result.failed else "ok", result.text
    step = UserCall(name=name, arguments=arguments, result=text, status=status)
    episode.steps.append(step)
    return step
