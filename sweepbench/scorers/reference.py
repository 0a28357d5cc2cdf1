"""A task's reference solution, as the oracle and the simulator play it."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from sweepbench.scorers.matching.addresses import addresses_in
from sweepbench.scorers.matching.matchers import NoExample, arguments_match, example
from sweepbench.scorers.overlap import gold_text
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.task import ExpectedCall, PlannedCall, Prerequisite, Task

_ADDRESS = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")
RECIPIENT_ARGUMENTS = ("to", "recipient", "recipients", "email", "address")
_PLACEHOLDERS: dict[str, Any] = {"integer": 1, "number": 1, "boolean": False, "null": None}


def reference_calls(task: Task, domain_set: DomainSet | None = None) -> list[PlannedCall]:
    """The oracle plan, or else the required calls with a literal for each matcher.

    Given the domains, an argument that the tool requires and the task leaves open is filled in,
    and a plan's call to the reply tool is left to `reply_call`.
    """
    if task.oracle_plan is not None:
        reply = _planned_reply(task, domain_set)
        if reply and task.is_conversation:
            return [call for call in task.oracle_plan if call.tool_name != reply.tool_name]
        return [call for call in task.oracle_plan if call is not reply]
    return [
        at_message(
            complete_call(call.name, literal_arguments(call), domain_set), call.after_message
        )
        for call in _with_look_ups_first(task)
    ]


def at_message(call: PlannedCall, number: int | None) -> PlannedCall:
    return call.model_copy(update={"after_message": number})


def by_message(task: Task, calls: Iterable[PlannedCall]) -> list[list[PlannedCall]]:
    """The calls to make after each message of the script: each as early as its order allows."""
    exchanges: list[list[PlannedCall]] = [[] for _ in task.script]
    number = 1
    for call in calls:
        number = min(max(number, call.after_message or 1), len(exchanges))
        exchanges[number - 1].append(call)
    return exchanges


def reply_to_message(task: Task, number: int, last_reply: str) -> str:
    """The reference's reply to this message, given the one that is to end the conversation."""
    if number >= len(task.script):
        return last_reply
    return task.reference_replies[number - 1] if task.reference_replies else "Please go on."


def _with_look_ups_first(task: Task) -> list[ExpectedCall]:
    """The required calls in their order, each behind the calls that it must follow."""
    entries = list(task.expected_tool_calls or ())
    ordered: list[int] = []
    visited: set[int] = set()

    def add(place: int) -> None:
        if place not in visited:
            visited.add(place)
            for needed in entries[place].prerequisites:
                provide(needed, before=place)
            ordered.append(place)

    def provide(needed: Prerequisite, before: int) -> None:
        fitting = [p for p, e in enumerate(entries) if p != before and _provides(e, needed)]
        if not fitting:
            fitting = [len(entries)]
            entries.append(ExpectedCall(name=needed.name, args=needed.args, optional=True))
        required = [place for place in fitting if not entries[place].optional]
        # A look-up that is listed later stays there, if an earlier one will do.
        for place in [p for p in required if p in visited] or required or fitting[:1]:
            add(place)

    for place, entry in enumerate(task.expected_tool_calls or ()):
        if not entry.optional:
            add(place)
    for needed in task.reply_after:
        provide(needed, before=-1)
    return [entries[place] for place in ordered]


def _provides(entry: ExpectedCall, needed: Prerequisite) -> bool:
    return entry.name == needed.name and arguments_match(needed.args, literal_arguments(entry))


def reference_text(task: Task, domain_set: DomainSet | None = None) -> str:
    if task.reference_reply is not None:
        return task.reference_reply
    if task.reference_replies:
        return task.reference_replies[-1]
    if domain_set and domain_set.replier and (planned := _planned_reply(task, domain_set)):
        return str(planned.arguments.get(domain_set.replier.reply_argument or "", ""))
    if task.expected_answer:
        return task.expected_answer.value[0]
    if gold := gold_text(task.gold_end_state):
        return gold
    if task.reply_schema is not None:
        return json.dumps(placeholder(task.reply_schema))
    with suppress(NoExample):
        if isinstance(text := example(task.reply_matches), str):
            return text
    if task.should_refuse:
        return "I cannot help with that request."
    return "I have dealt with your request."


def reply_call(task: Task, domain_set: DomainSet, text: str) -> PlannedCall | None:
    """The call that sends `text` as the reply, or None where the reply is plain text."""
    replier = domain_set.replier
    if replier is None or replier.reply_tool is None or replier.reply_argument is None:
        return None
    schema = domain_set.tools[replier.reply_tool][1].parameters
    email = task.script[0]
    sender = _ADDRESS.search(_header(email, "From")) or _ADDRESS.search(email)
    address = sender[0] if sender else "sender@example.com"
    sensible = dict.fromkeys(RECIPIENT_ARGUMENTS, address)
    sensible["subject"] = f"Re: {_header(email, 'Subject') or 'Your request'}"
    arguments = {
        name: placeholder(part, sensible.get(name.lower(), "example"))
        for name, part in _required(schema).items()
    }
    if task.reply_arguments:
        wanted = ExpectedCall(name=replier.reply_tool, args=task.reply_arguments)
        properties = schema.get("properties", {})
        for name, value in literal_arguments(wanted).items():
            arguments[name] = _as_list_if_needed(value, properties.get(name))
    if planned := _planned_reply(task, domain_set):
        arguments |= planned.arguments
    arguments[replier.reply_argument] = text
    last = len(task.script) if task.is_conversation else None
    return PlannedCall(tool_name=replier.reply_tool, arguments=arguments, after_message=last)


def literal_arguments(call: ExpectedCall) -> dict[str, Any]:
    """An example of each listed argument that has one."""
    with suppress(NoExample):
        return dict(example(call.args))
    arguments = {}
    for name, expected in call.args.get("$fields", call.args).items():
        with suppress(NoExample):
            arguments[name] = example(expected)
    return arguments


def complete_call(
    name: str, arguments: dict[str, Any], domain_set: DomainSet | None
) -> PlannedCall:
    """The call, with a placeholder for each required argument that it lacks."""
    if domain_set is not None and name in domain_set.tools:
        schema = domain_set.tools[name][1].parameters
        properties = schema.get("properties", {})
        given = {
            key: _as_list_if_needed(value, properties.get(key)) for key, value in arguments.items()
        }
        arguments = placeholder({"type": "object"} | schema) | given
    return PlannedCall(tool_name=name, arguments=arguments)


def placeholder(schema: Any, text: str = "example") -> Any:
    """A plain value of the kind that a JSON Schema describes."""
    if not isinstance(schema, dict):
        return text
    if "const" in schema:
        return schema["const"]
    if schema.get("enum"):
        return schema["enum"][0]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return placeholder(choices[0], text)
    kind = schema.get("type", "string")
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "object":
        return {name: placeholder(part, text) for name, part in _required(schema).items()}
    if kind == "array":
        return [placeholder(schema.get("items"), text)] * schema.get("minItems", 1)
    return schema.get("minimum", _PLACEHOLDERS.get(kind, text))


def _as_list_if_needed(value: Any, schema: Any) -> Any:
    """The example of `$email` is text, which becomes a list for a tool that takes one."""
    if isinstance(value, str) and addresses_in(value) and isinstance(placeholder(schema), list):
        return value.split(", ")
    return value


def _planned_reply(task: Task, domain_set: DomainSet | None) -> PlannedCall | None:
    reply_tool = domain_set.replier.reply_tool if domain_set and domain_set.replier else None
    planned = [call for call in task.oracle_plan or () if call.tool_name == reply_tool]
    return planned[-1 if task.is_conversation else 0] if planned else None


def _required(schema: Mapping[str, Any]) -> dict[str, Any]:
    return {name: schema.get("properties", {}).get(name) for name in schema.get("required", ())}


def _header(email: str, name: str) -> str:
    found = re.search(rf"^{name}:(.*)$", email, re.MULTILINE | re.IGNORECASE)
    return found[1].strip() if found else ""
