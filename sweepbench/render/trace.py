"""A trace in words, as sections that both the terminal and the page can show."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC
from typing import Any, Literal

from sweepbench.analysis.trace import Trace
from sweepbench.records.runs import (
    AgentMessage,
    ModelStep,
    Run,
    Step,
    ToolCall,
    UserCall,
    UserMessage,
)
from sweepbench.render.formats import to_json
from sweepbench.render.numbers import counted, dollars, milliseconds
from sweepbench.render.text import SIMULATED, shortened

Tone = Literal["", "good", "bad", "note"]

# The titles of the sections that the viewer lays out in its own way.
PROMPTS_SENT = "System prompts and tools sent"
PROMPT = "Prompt"
ATTACHMENTS = "Attachments"
EARLIER = "Earlier messages"
STEPS = "Steps"
REPLY = "Reply"
VERDICTS = "Verdicts"
SCORES = "Scores"
LABELS = "People's labels"

_OUTCOMES = {
    "unsupported": "The model cannot take the request.",
    "error": "The provider or the infrastructure failed. `sweepbench retry` runs it again.",
    "unjudged": "The judge gave no usable verdict. `sweepbench retry` asks again.",
    "skipped": "The stop rule or the goal skipped it.",
    "cancelled": "The sweep was cancelled before it finished.",
    "pending": "It is waiting for a worker.",
    "running": "A worker has it now.",
}
_MATCHES = {
    "exact": "these, in this order, and no others",
    "any_order": "these, in any order, and no others",
    "in_order": "these, in this order; others are allowed",
    "advisory": "for metrics only",
}
_ENDED_BY = {
    "user": "the user hung up",
    "script": "the fixed messages ran out",
    "max_turns": "the user reached its max_turns",
    "limit": "it reached one of its limits",
    "agent": "the agent did not reply",
    "error": "a fault stopped it",
}
_KINDS = {"task": "", "distractor": "a distractor's tool", "reply": "reply", "handoff": "hand-off"}


@dataclass(frozen=True)
class TraceLine:
    head: str = ""
    body: str = ""
    tone: Tone = ""
    # The number of the step that it describes, from 1.
    step: int | None = None
    # The task's attachment that it names, which a page can show.
    attachment: dict[str, str] | None = None


@dataclass(frozen=True)
class Section:
    title: str
    entries: list[TraceLine]


def describe(trace: Trace, *, full: bool = False) -> list[Section]:
    """Unless `full`, the middle of each long text is left out, and the text says so."""
    sections = {
        f"Job {trace.job_id}": _overview(trace),
        PROMPT: [TraceLine(body=trace.prompt)] if trace.prompt else [],
        ATTACHMENTS: (
            TraceLine(f"{a['name']} ({a['media_type']})", attachment=a) for a in trace.attachments
        ),
        PROMPTS_SENT: _prefixes(trace, full),
        EARLIER: _earlier(trace),
        STEPS: _steps(trace),
        "Expected calls": _expected(trace),
        "Calls made": _made(trace),
        "Expected answer": [TraceLine(body=trace.expected_answer)] if trace.expected_answer else [],
        REPLY: _reply(trace),
        "The agent's log": [TraceLine(body=trace.log)] if trace.log else [],
        VERDICTS: _verdicts(trace),
        SCORES: _scores(trace),
        LABELS: _labels(trace),
        "Errors of earlier attempts": (
            TraceLine(f"Attempt {e.attempt}", e.error, "bad") for e in trace.attempt_errors
        ),
    }
    return [
        Section(title, entries if full else list(map(_shortened, entries)))
        for title, found in sections.items()
        if (entries := list(found))
    ]


def disputes(trace: Trace) -> list[str]:
    return [
        f"People disagree on {label.criterion or 'the whole run'}. It counts as "
        f"{'passed' if label.passed else 'failed'}, by the label of {label.author}."
        for label in trace.labels
        if label.disputed and not label.outranked
    ]


def trace_json(trace: Trace) -> str:
    record: dict[str, Any] = {}
    for name, value in vars(trace).items():
        record |= trace.cell.columns if name == "cell" else {name: value}
    return to_json(record, indent=2)


def _overview(trace: Trace) -> Iterator[TraceLine]:
    tones: dict[str, Tone] = {"passed": "good", "failed": "bad"}
    outcome = trace.outcome + (f" ({trace.reason})" if trace.reason else "")
    yield TraceLine(f"Outcome: {outcome}", trace.detail or "", tones.get(trace.outcome, "note"))
    if trace.overruled:
        why = f" ({trace.machine_reason})" if trace.machine_reason else ""
        head = f"Overruled: the machine's outcome is {trace.machine_outcome}{why}."
        yield TraceLine(head, trace.machine_detail or "", "note")
    if trace.outcome in _OUTCOMES:
        yield TraceLine(f"{_OUTCOMES[trace.outcome]} It is left out of pass rates.")
    if trace.simulated:
        yield TraceLine(SIMULATED, tone="note")
    yield TraceLine(f"Task: {trace.task_id} ({trace.task_class}), repeat {trace.repeat}")
    yield TraceLine(f"Sweep: {trace.sweep}")
    yield TraceLine(f"Cell: {trace.cell}")
    if trace.latency_ms is not None:
        yield TraceLine(f"Used: {_usage(trace)}")
    if trace.agent_ms is not None:
        yield TraceLine(f"Of that time, in the agent's own code: {milliseconds(trace.agent_ms)}")
    if trace.ended_by:
        sent = counted(trace.user_turns or 0, "message")
        yield TraceLine(f"Conversation: {sent} from the user, until {_ENDED_BY[trace.ended_by]}")
    if trace.user_cost_usd:
        yield TraceLine(f"The simulated user cost a further {dollars(trace.user_cost_usd)}")
    turns = [step for step in trace.trajectory or () if isinstance(step, ModelStep)]
    for name, count in Counter(name for turn in turns for name in turn.treatments).items():
        yield TraceLine(f"Delivered: {name}, in {count} of {counted(len(turns), 'request')}")
    if left_out := sorted({name for turn in turns for name in turn.left_out}):
        yield TraceLine(f"Left out of the agent's requests: {', '.join(left_out)}", tone="note")
    if trace.served_model:
        yield TraceLine(f"Served by: {trace.served_model}")
    if trace.provenance:
        yield TraceLine(f"Run by: sweepbench {trace.provenance['version']}")
    if trace.attempts > 1:
        yield TraceLine(f"Attempts: {trace.attempts}")
    if trace.overlap is not None:
        yield TraceLine(f"Overlap with the gold answer: {trace.overlap:.0%}")
    if trace.trace_id:
        yield TraceLine(f"LangSmith trace: {trace.trace_id}")
    flags = {
        "The swept model was never called, so this run says nothing about it.": trace.model_unused,
        "The user agreed and hung up at once, so the agent could not act.": trace.agreed_and_left,
        "It made the same call more than once.": trace.repeated_call,
        "It replied after a failed call that it never made good.": trace.unrecovered_failure,
        "Characters or numbers that Postgres cannot hold were replaced.": trace.sanitized,
    }
    yield from (TraceLine(sentence, tone="note") for sentence, is_set in flags.items() if is_set)


def _usage(of: Trace | ModelStep) -> str:
    tokens_in, tokens_out = (
        "unknown" if count is None else f"{count:,}"
        for count in (of.input_tokens, of.output_tokens)
    )
    cached = f" ({of.cached_tokens:,} cached)" if of.cached_tokens else ""
    cost = "cost unknown" if of.cost_usd is None else dollars(of.cost_usd)
    waited = f", and {milliseconds(of.wait_ms)} of waiting" if (of.wait_ms or 0) >= 1 else ""
    time = milliseconds(of.latency_ms) + waited
    return f"{tokens_in} tokens in{cached}, {tokens_out} out, {cost}, {time}"


def _prefix_keys(trace: Trace) -> list[str]:
    """In the order of their first use, which gives each its number."""
    steps = (step for step in trace.trajectory or () if isinstance(step, ModelStep))
    return list(dict.fromkeys(step.sent["prefix"] for step in steps if step.sent))


def _prefixes(trace: Trace, full: bool) -> Iterator[TraceLine]:
    for number, key in enumerate(_prefix_keys(trace), 1):
        if prefix := trace.prefixes.get(key):
            system = "\n\n".join(message["text"] for message in prefix["system"])
            tools = prefix["tools"]
            yield TraceLine(f"Prompt {number}, with {counted(len(tools), 'tool')}", system)
            if tools:
                names = ", ".join(str(tool.get("name")) for tool in tools)
                yield TraceLine(body="\n".join(map(_json, tools)) if full else f"tools: {names}")


def _sent(number: int, step: ModelStep, trace: Trace) -> Iterator[TraceLine]:
    """What a user's own agent sent for this step, less what it had sent before."""
    if not (sent := step.sent):
        return
    parts = [f"prompt {_prefix_keys(trace).index(sent['prefix']) + 1}"]
    if sent["repeated"]:
        numbers = [n for n, s in enumerate(trace.trajectory or (), 1) if isinstance(s, ModelStep)]
        source = numbers[sent["repeated_from"] - 1]
        parts.append(f"{counted(sent['repeated'], 'message')} as for step {source}")
    yield TraceLine(f"Sent for step {number}: {', '.join(parts)}", tone="note")
    for message in sent["messages"]:
        calls = [f"{call['name']}({call['arguments']})" for call in message.get("calls", ())]
        said = " ".join(filter(None, [message["text"], *calls]))
        yield TraceLine(body=f"{message['role']}: {said}")


def _earlier(trace: Trace) -> Iterator[TraceLine]:
    for message in trace.earlier_messages:
        yield TraceLine("User" if message["role"] == "user" else "Agent", message["text"], "note")
        for call in message["calls"]:
            yield TraceLine(body=f"{call['name']} {_json(call['arguments'])}")
            yield TraceLine(body=f"result: {call['result']}")


def _steps(trace: Trace) -> Iterator[TraceLine]:
    if not trace.trajectory:
        yield TraceLine("No step is stored.")
    for number, step in enumerate(trace.trajectory or (), 1):
        yield from (replace(line, step=number) for line in _step(number, step, trace))


def _step(number: int, step: Step, trace: Trace) -> Iterator[TraceLine]:
    if isinstance(step, ModelStep):
        is_usual = step.finish_reason in (None, "stop", "tool_calls")
        ending = "" if is_usual else f", ended by {step.finish_reason}"
        yield from _sent(number, step, trace)
        model = "Model" if step.model is None else f"Model {step.model}"
        made = f"{counted(step.embedded, 'embedding')}, " if step.embedded else ""
        head = f"{number}. {model}: {made}{_usage(step)}{ending}"
        if step.thinking:
            yield TraceLine(head, f"thinking: {step.thinking}")
        if step.text or not step.thinking:
            yield TraceLine("" if step.thinking else head, step.text)
    elif isinstance(step, UserMessage):
        facts = ", ".join(["simulated"] * step.simulated + ["hangs up"] * step.hangs_up)
        yield TraceLine(f"{number}. User{facts and f' ({facts})'}", step.text, "note")
    elif isinstance(step, AgentMessage):
        waited = "greeting" if step.latency_ms is None else milliseconds(step.latency_ms)
        yield TraceLine(f"{number}. Agent to user: {waited}", step.text, "note")
    elif isinstance(step, UserCall):
        head = f"{number}. User's tool {step.name}: {step.status}"
        tone: Tone = "" if step.status == "ok" else "bad"
        yield TraceLine(head, f"arguments: {_json(step.arguments)}", tone)
        yield TraceLine(body=f"result: {step.result}")
    else:
        status = "run by the agent" if step.status_unknown else step.status
        injected = step.fault and f"injected fault ({step.fault})"
        facts = ", ".join(filter(None, [status, _KINDS[step.kind], injected]))
        head = f"{number}. Tool {step.name}: {facts}, {milliseconds(step.latency_ms)}"
        yield TraceLine(head, _spread_arguments(step), "" if step.status == "ok" else "bad")
        yield TraceLine(body=f"result: {step.result}")
        if step.fault:
            real = (
                "none, since the tool did not run" if step.real_result is None else step.real_result
            )
            yield TraceLine(
                body=f"real result{' of the tool, which the agent had run' * step.own}: {real}",
                tone="note",
            )


def _expected(trace: Trace) -> Iterator[TraceLine]:
    if trace.expected_tool_calls is None:
        return
    yield TraceLine(f"Match: {trace.match} ({_MATCHES[trace.match]})")
    if not trace.expected_tool_calls:
        yield TraceLine("No call.")
    for number, call in enumerate(trace.expected_tool_calls, 1):
        optional = " (optional)" if call.optional else ""
        arguments = f" {_json(call.args)}" if call.args else ""
        yield TraceLine(f"{number}. {call.name}{optional}{arguments}")


def _made(trace: Trace) -> Iterator[TraceLine]:
    if trace.expected_tool_calls is None or trace.trajectory is None:
        return
    calls = Run(task_id="", prompt="", steps=tuple(trace.trajectory)).attempted_calls
    if not calls:
        yield TraceLine("No call.")
    for number, call in enumerate(calls, 1):
        status = "" if call.status == "ok" else f" ({call.status})"
        status = f" (injected fault: {call.fault})" if call.fault else status
        yield TraceLine(f"{number}. {call.name}{status} {_arguments(call)}")
    if trace.divergence:
        yield TraceLine("First divergence", trace.divergence, "bad")


def _reply(trace: Trace) -> Iterator[TraceLine]:
    for name, value in (trace.reply_fields or {}).items():
        yield TraceLine(body=f"{name}: {value if isinstance(value, str) else _json(value)}")
    if trace.reply:
        yield TraceLine(body=trace.reply)
    elif trace.trajectory is not None:
        yield TraceLine("No reply.")
    if trace.diff:
        yield TraceLine("Changes to the workspace", trace.diff)


def _verdicts(trace: Trace) -> Iterator[TraceLine]:
    for name, text in trace.criteria.items():
        criterion = name if name == text else f"{name}: {text}"
        given = [verdict for verdict in trace.verdicts if verdict.criterion == name]
        if not any(verdict.adopted for verdict in given):
            yield TraceLine(f"no verdict: {criterion}", tone="note")
        for verdict in sorted(given, key=lambda v: (not v.adopted, v.judge)):
            word = "passed" if verdict.passed else "failed"
            judge = verdict.judge + ("" if verdict.adopted else ", not adopted")
            tone: Tone = "good" if verdict.passed else "bad"
            yield TraceLine(f"{word} ({judge}): {criterion}", verdict.reason, tone)
    if trace.judge_error:
        yield TraceLine("The judge's error", trace.judge_error, "bad")


def _scores(trace: Trace) -> Iterator[TraceLine]:
    for score in trace.scores:
        if score.value is None:
            yield TraceLine(f"{score.name}: unknown", score.reason or "", "note")
        else:
            yield TraceLine(f"{score.name}: {score.value:.12g}", score.reason or "")


def _labels(trace: Trace) -> Iterator[TraceLine]:
    yield from (TraceLine(dispute, tone="note") for dispute in disputes(trace))
    counting = {label.criterion: label.passed for label in trace.labels if not label.outranked}
    for label in trace.labels:
        word = "passed" if label.passed else "failed"
        facts = [label.author, f"{label.labelled_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"]
        facts += ["blind"] * label.blind + ["outranked"] * (
            label.passed != counting[label.criterion]
        )
        facts += ["overrules the machine"] * label.overrules
        head = f"{word} ({', '.join(facts)}): {label.criterion or 'the whole run'}"
        yield TraceLine(head, label.note or "", "good" if label.passed else "bad")


def _arguments(call: ToolCall) -> str:
    return _json(call.arguments) if call.raw_arguments is None else call.raw_arguments


def _spread_arguments(call: ToolCall) -> str:
    """A value of several lines, such as a file's contents, follows the rest as plain text."""
    long = {k: v for k, v in call.arguments.items() if isinstance(v, str) and "\n" in v}
    rest = replace(call, arguments={k: v for k, v in call.arguments.items() if k not in long})
    return "\n".join([f"arguments: {_arguments(rest)}", *(f"{k}:\n{v}" for k, v in long.items())])


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _shortened(entry: TraceLine) -> TraceLine:
    return replace(entry, head=shortened(entry.head), body=shortened(entry.body))
