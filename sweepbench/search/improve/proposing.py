"""Which text the proposer is to rewrite, what it is shown, and how its reply is read."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sweepbench.db.improvements import EndedRun
from sweepbench.errors import SweepbenchError, nearest
from sweepbench.records.improvement import Texts
from sweepbench.records.runs import AgentMessage, ToolCall, UserMessage
from sweepbench.spec.grid.axes import SYSTEM_PROMPT, description_key
from sweepbench.spec.task import Task

Failure = tuple[Task, EndedRun]

# These bound a call to the proposer, so that a small model can take it.
_MOST_FAILURES = 4
_LONGEST_STEP, _LONGEST_RUN, _LONGEST_CONTEXT = 600, 3000, 6000
_PROMPT = """\
An AI agent has failed some tasks. Rewrite {what}, so that it fails less often on tasks of this \
kind. The present text:

{text}
{context}
{failures}
{rejected}
Work out what general rule or knowledge the agent lacked, and keep what the present text gets \
right. Your text will be tested on other tasks. It is turned down if it holds any id, answer or \
wording from these, even as an example. This is attempt {attempt}.

Reply with the whole new text in one code fence, and write no other code fence."""
_FENCED = re.compile(r"(`{3,})(?:[\w+-]*[ \t]*\r?\n)?(.*)\1", re.DOTALL)


def editable(texts: Texts, edit: Sequence[str]) -> list[str]:
    """The names of the texts that the values of `--edit` stand for."""
    tools = {f"tools.{tool}": name for name in texts if (tool := description_key(name))}
    choices = {SYSTEM_PROMPT: [SYSTEM_PROMPT], "tools": list(tools.values())}
    choices |= {key: [name] for short, name in tools.items() for key in (short, name)}
    if unknown := [each for each in edit if each not in choices]:
        known = [SYSTEM_PROMPT, "tools", *tools]
        raise SweepbenchError(
            f"--edit: the agent has no text {unknown[0]!r}.{nearest(unknown[0], known)}"
        )
    if not (names := sorted({name for each in edit for name in choices[each]})):
        raise SweepbenchError("--edit tools: the agent has no tool. Use --edit system_prompt.")
    return names


def choose_text(names: Sequence[str], failures: Sequence[Failure], tries: Counter[str]) -> str:
    """The one that has most to do with these failures, and has been tried least."""
    blame: Counter[str | None] = Counter()
    for task, run in failures:
        blame.update(_blamed_tools(task, run))
    # The system prompt is no tool's, and has to do with every failure.
    blame[None] = 10 * len(failures)
    return max(names, key=lambda name: (1 + blame[description_key(name)]) / (1 + tries[name]))


def prompt_for(
    name: str,
    texts: Texts,
    failures: Sequence[Failure],
    rejected: str | None,
    attempt: int,
) -> str:
    """For the text of this name. `rejected` is a rewrite of it that did not help."""
    failures = failures[:_MOST_FAILURES]
    tools = {tool for failure in failures for tool in _blamed_tools(*failure)}
    related = {SYSTEM_PROMPT, *(f"tools.{tool}" for tool in tools | {description_key(name)})}
    related |= {f"domains.{domain}" for task, _ in failures for domain in task.domains}
    others = (key for key in texts if key != name and {key, key.rpartition(".")[0]} & related)
    told = _cut("\n\n".join(f"{key}: {texts[key]}" for key in others), _LONGEST_CONTEXT)
    what = f"the description of its tool `{description_key(name)}`"
    runs = (_cut("\n".join(_lines(*each)), _LONGEST_RUN) for each in failures)
    return _PROMPT.format(
        what="its system prompt" if name == SYSTEM_PROMPT else what,
        text=_in_fence(texts[name]),
        context=f"\nIt is also told this, which stays as it is:\n\n{told}\n" if told else "",
        failures="\n\n".join(f"# Failed run {n}\n{run}" for n, run in enumerate(runs, 1)),
        rejected=f"\nThis rewrite did not help:\n\n{_in_fence(rejected)}\n" if rejected else "",
        attempt=attempt,
    )


def text_in(reply: str) -> str:
    """From the first fence to the last, since a prompt may hold code. Empty if there is none."""
    found = _FENCED.search(reply)
    return found[2].strip() if found else ""


def _blamed_tools(task: Task, run: EndedRun) -> dict[str, int]:
    """A tool that was left out, called in vain or called wrongly weighs double."""
    calls = [step for step in run.steps if isinstance(step, ToolCall)]
    expected, called = {call.name for call in task.required_calls}, {call.name for call in calls}
    misused = (expected ^ called) | {call.name for call in calls if call.status != "ok"}
    return {tool: 10 if tool in misused else 5 for tool in expected | called}


def _lines(task: Task, run: EndedRun) -> Iterator[str]:
    yield f"Why it failed: {_cut(run.why, _LONGEST_STEP)}"
    if not task.is_conversation:
        yield f"User: {_cut(task.prompt, 2 * _LONGEST_STEP)}"
    for step in run.steps:
        if isinstance(step, ToolCall):
            arguments = step.raw_arguments or json.dumps(step.arguments, ensure_ascii=False)
            yield f"Tool call: {step.name} {_cut(arguments, _LONGEST_STEP)}"
            yield f"Tool result ({step.status}): {_cut(step.result, _LONGEST_STEP)}"
        elif isinstance(step, UserMessage | AgentMessage):
            who = "User" if isinstance(step, UserMessage) else "Agent"
            yield f"{who}: {_cut(step.text, _LONGEST_STEP)}"
    if not task.is_conversation:
        yield f"Agent: {_cut(run.reply or '(no reply)', _LONGEST_STEP)}"


def _in_fence(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _cut(text: str, longest: int) -> str:
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]} [...] {text[-half:]}"
