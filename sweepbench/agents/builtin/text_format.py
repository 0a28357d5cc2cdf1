"""How `text_react` tells a model of its tools, and how to call them."""

import json
from functools import lru_cache

from sweepbench.episode.prefix import PromptPrefix
from sweepbench.protocols.request import NO_TOOLS, ToolSet

STOP = "\nObservation:"
REMINDER = 'Write "Action:" and "Action Input:" to use a tool, or "Final Answer:" to finish.'

_TO_ACT = """\
To use a tool, write these three lines and then stop:

Thought: why you need it
Action: the tool's name
Action Input: its arguments, as one JSON object

The result comes back to you as an Observation. Never write one yourself. When you are done, write:

"""
_TO_FINISH = "Thought: why you are done\nFinal Answer: your reply"


def in_text(prefix: PromptPrefix) -> PromptPrefix:
    """The prefix as it is sent, with its tools in the system prompt."""
    how = f"Write:\n\n{_TO_FINISH}"
    if prefix.tools:
        prefix, how = (
            prefix.with_section("Tools", _listed(prefix.tools)),
            _TO_ACT + _TO_FINISH,
        )
    return PromptPrefix(prefix.with_section("How to answer", how).system_prompt, NO_TOOLS)


@lru_cache(maxsize=128)
def _listed(tools: ToolSet) -> str:
    return "\n\n".join(
        f"{function['name']}: {function['description']}\nSchema of its arguments: "
        + json.dumps(function["parameters"], ensure_ascii=False, separators=(",", ":"))
        for function in tools.functions
    )
