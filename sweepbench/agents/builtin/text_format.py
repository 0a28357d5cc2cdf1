"""How `text_react` tells a model of its tools, and how to call them."""

from sweepbench.episode.prefix import PromptPrefix, listed_tools
from sweepbench.protocols.request import NO_TOOLS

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
            prefix.with_section("Tools", listed_tools(prefix.tools)),
            _TO_ACT + _TO_FINISH,
        )
    return PromptPrefix(prefix.with_section("How to answer", how).system_prompt, NO_TOOLS)
