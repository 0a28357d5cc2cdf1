"""Whether the tools that a cell's descriptions and faults name are among an agent's.

An agent may offer a tool only after a hand-off. A run that never gets there is the model's failure
and must be scored, so each name has a trial of its own, and is not asked of every run.
"""

from collections.abc import Iterator

from sweepbench.agents.own.evidence import Flaw
from sweepbench.episode.episode import Episode
from sweepbench.records.runs import Run
from sweepbench.spec.task import Task
from sweepbench.spec.tool_names import keys_of

_IF_RIGHT = "If the agent offers it only at times, give the agent `unchecked: [tools]`."


def trial_of(name: str) -> str:
    return f"tool {name}"


def is_expected(name: str, task: Task) -> bool:
    """Whether the task's checks name this tool or parameter too, so that it is not misspelt."""
    functions = (
        {"name": call.name, "parameters": {"properties": {key: {} for key in call.args}}}
        for call in task.expected_tool_calls or ()
    )
    return any(name in keys_of(function) for function in functions)


def examine_names(episode: Episode, run: Run) -> Iterator[tuple[str, Flaw | None]]:
    """Each name's kind of trial, with a flaw unless the run shows that the name is right."""
    called = {call.name for call in run.all_calls if call.status in ("ok", "failed")}
    for name, why in episode.treatments.named_tools().items():
        kind = trial_of(name)
        if why and called & {name, name.partition(".")[0]}:
            # The model did reach the tool, so it is the agent that withholds the treatment.
            yield kind, Flaw("treatment_undelivered", why)
        elif why and not (is_expected(name, episode.task) or "tools" in episode.agent.unchecked):
            yield kind, Flaw("treatment_undelivered", f"{why} {_IF_RIGHT}", doubt=kind)
        else:
            yield kind, None
