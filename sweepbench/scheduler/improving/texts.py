"""What an agent is told before any edit: from the spec, or else from the requests that it sent."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from sweepbench.db.reading.traces import StoredRun
from sweepbench.episode.prefix import DEFAULT_OPENING
from sweepbench.records.improvement import Texts
from sweepbench.records.runs import ModelStep
from sweepbench.search.improve.runner import Stopped
from sweepbench.spec.domain import Domain
from sweepbench.spec.grid.axes import SYSTEM_PROMPT
from sweepbench.spec.study import Study


def texts_in_spec(study: Study) -> Texts:
    """Of the tasks' own domains. A distractor stands for tools that are somebody else's."""
    [agent], domains = study.spec.agents, _own_domains(study)
    opening = "" if any(domain.bare_instructions for domain in domains) else DEFAULT_OPENING
    texts = {SYSTEM_PROMPT: opening if agent.system_prompt is None else agent.system_prompt.strip()}
    texts |= {f"domains.{d.name}.instructions": d.instructions for d in domains if d.instructions}
    offered = (
        tool.definition()["function"]
        for domain in domains
        for tool in domain.tools
        if agent.tools is None or tool.name in (*agent.tools, domain.reply_tool)
    )
    texts |= {} if agent.own_tools else _of_tools(offered)
    return texts | {
        f"tools.{key}.description": text for key, text in agent.tool_descriptions.items()
    }


def texts_sent(study: Study, runs: Sequence[StoredRun], edit: Sequence[str]) -> Texts:
    """For a user's own agent. Only training runs are given, since a prompt may hold task data."""
    texts, prompts = texts_in_spec(study), []
    for run in runs:
        steps = (s for s in run.trajectory or () if isinstance(s, ModelStep) and s.model is None)
        prefixes = [run.prefixes[step.sent["prefix"]] for step in steps if step.sent]
        texts |= _of_tools(tool for prefix in prefixes for tool in prefix["tools"])
        if prefixes:
            prompts.append(["\n\n".join(m["text"] for m in p["system"]).strip() for p in prefixes])
    ours = [
        DEFAULT_OPENING,
        *(d.instructions.strip() for d in _own_domains(study) if d.bare_instructions),
    ]
    sent = Counter(prompt for of_run in prompts for prompt in of_run)
    # An agent that passes our prompt on gets a new one in place of its opening, as ours do.
    if study.spec.agents[0].system_prompt is not None or any(
        o and o in p for o in ours for p in sent
    ):
        return texts
    shared = [text for text, _ in sent.most_common() if all(text in of_run for of_run in prompts)]
    if not shared and SYSTEM_PROMPT in edit:
        raise Stopped(
            "The agent's system prompt differs from run to run, so no one text can replace it. Use "
            "--edit tools, or move the part that stays to the agent's `system_prompt` in the spec, "
            "and have your program pass that on."
        )
    return texts | {SYSTEM_PROMPT: next(iter(shared), "")}


def _own_domains(study: Study) -> list[Domain]:
    own = sorted({name for each in study.datasets for task in each.tasks for name in task.domains})
    return [study.resources.domains[name] for name in (*own, *study.resources.helpers(own))]


def _of_tools(functions: Iterable[dict[str, Any]]) -> Texts:
    texts = {}
    # A provider's built-in tool, such as its web search, may have no name.
    for function in (each for each in functions if "name" in each):
        name = f"tools.{function['name']}"
        texts[f"{name}.description"] = function.get("description") or ""
        texts[f"{name}.parameters"] = json.dumps(function.get("parameters"), ensure_ascii=False)
    return texts
