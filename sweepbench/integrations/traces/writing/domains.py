"""A domain for each system prompt and set of tools that was recorded."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from sweepbench.agents.traffic.handoffs import is_framework_tool
from sweepbench.integrations.names import digest, free_name
from sweepbench.integrations.output import as_yaml
from sweepbench.integrations.traces.joining.conversations import Conversation
from sweepbench.integrations.traces.joining.exchanges import FINAL_ANSWER, Step
from sweepbench.integrations.traces.span import Json
from sweepbench.integrations.traces.spool import Spool
from sweepbench.json_schema.tool_schema import argument_names, schema_problems
from sweepbench.json_schema.validation import first_error, validator_of
from sweepbench.protocols.completion import encodable
from sweepbench.system.regex_search import is_found

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
_SETTINGS = """\
description: An agent's instructions and tools, as its traces recorded them.
bare_instructions: true
# Each tool answers from the task's recorded_calls.
recorded: true
"""


class Tools:
    """A set of tools, by their recorded names, and what all its conversations show of it."""

    def __init__(self, definitions: Iterable[Json]) -> None:
        self.definitions: dict[str, Json] = {}
        self.handoffs: set[str] = set()
        # The tools of which a result was recorded.
        self.answered: set[str] = set()
        self.history_drops_calls = False
        self._validators: dict[str, Any] = {}
        for tool in definitions:
            tool = tool | {"parameters": _usable_schema(tool["parameters"])}
            if tool["name"].startswith("transfer_") and is_framework_tool(tool):
                self.handoffs.add(tool["name"])
            elif not FINAL_ANSWER.fullmatch(tool["name"]):
                self._define(tool)

    def _define(self, tool: Json) -> None:
        taken = {other["name"] for other in self.definitions.values()}
        self.definitions[tool["name"]] = tool | {"name": free_name(tool["name"], taken)}

    def infer(self, step: Step) -> None:
        """Widen the tool's schema to take this call, for traces that have no definitions."""
        if step.name not in self.definitions:
            self._define({"name": step.name, "parameters": _usable_schema(None)})
        properties = self.definitions[step.name]["parameters"]["properties"]
        for name, value in (step.arguments or {}).items():
            kind = "null" if value is None else _TYPES.get(type(value), "object")
            known = properties.setdefault(name, {"type": kind}).get("type")
            if known != kind:
                are_numbers = {known, kind} == {"integer", "number"}
                properties[name] = {"type": "number"} if are_numbers else {}
            elif kind == "array":
                properties[name]["items"] = {}

    def observe(self, step: Step) -> None:
        if step.result is not None:
            self.answered.add(step.name)
        if schema := self.definitions.get(step.name, {}).get("parameters"):
            known = argument_names(schema)
            if known is not None and not (step.arguments or {}).keys() <= set(known):
                # This is JSON Schema's default. Unless it is stated, `plan` suspects a misspelling.
                schema.setdefault("additionalProperties", True)

    def fault_of(self, step: Step) -> str | None:
        if step.name not in self.definitions:
            return f"{step.name} was not offered"
        if step.arguments is None:
            return f"the arguments of {step.name} are not a JSON object"
        if step.name not in self._validators:
            schema = self.definitions[step.name]["parameters"]
            self._validators[step.name] = validator_of(schema, is_found)
        error = first_error(self._validators[step.name], step.arguments)
        return error and f"{step.name}: {error}"

    @cached_property
    def fingerprint(self) -> str:
        return digest(json.dumps(self.definitions, sort_keys=True))

    @cached_property
    def as_yaml(self) -> str:
        text = encodable(json.dumps(list(self.definitions.values()), ensure_ascii=False))
        return as_yaml({"tools": json.loads(text)})


class Domains:
    """Every conversation is observed before the first one's domain is asked for."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self.inferred = Tools(())
        self._none = Tools(())
        self._by_definitions: dict[int, Tools] = {}
        # A call may go without the tools that others with its system prompt have.
        self._by_system: dict[int, Tools] = {}
        self._domains: dict[str, tuple[int, Tools]] = {}

    @property
    def have_tools(self) -> bool:
        return any(tools.definitions for tools in (self.inferred, *self._by_definitions.values()))

    def observe(self, conversation: Conversation) -> None:
        steps = [step for exchange in conversation.exchanges for step in exchange.steps]
        if conversation.tools:
            tools = self._by_system[hash(conversation.system)] = self._tools_of(conversation)
        elif steps:
            tools = self.inferred
            self._by_system.setdefault(hash(conversation.system), tools)
        else:
            return
        tools.history_drops_calls |= any(one.lost_its_calls for one in conversation.exchanges)
        for step in steps:
            if tools is self.inferred and step.name:
                tools.infer(step)
            tools.observe(step)

    def of(self, conversation: Conversation) -> tuple[str, Tools]:
        """The name of its domain, and the domain's tools."""
        tools = self._tools_of(conversation)
        name = f"recorded_{digest(conversation.system, tools.fingerprint)}"
        if name not in self._domains:
            self._domains[name] = self._spool.put(conversation.system), tools
        return name, tools

    def has_inferred_tools(self, name: str) -> bool:
        return self._domains[name][1] is self.inferred

    def file(self, name: str) -> Iterator[str]:
        place, tools = self._domains[name]
        yield _SETTINGS
        yield as_yaml({"instructions": encodable(self._spool.get(place))})
        yield tools.as_yaml

    def _tools_of(self, conversation: Conversation) -> Tools:
        if not conversation.tools:
            if any(exchange.turns for exchange in conversation.exchanges):
                return self.inferred
            return self._by_system.get(hash(conversation.system), self._none)
        key = hash(conversation.tools)
        if key not in self._by_definitions:
            self._by_definitions[key] = Tools(json.loads(conversation.tools))
        return self._by_definitions[key]


def _usable_schema(recorded: Any) -> Json:
    """One that is missing or not valid gives way to a schema that takes any arguments."""
    empty: Json = {"type": "object", "properties": {}}
    schema = {"type": "object"} | _from_gemini(recorded) if isinstance(recorded, dict) else empty
    return empty if schema_problems(schema) else schema


def _from_gemini(schema: Any) -> Any:
    """Gemini's schemas have their types in capitals, and `nullable` in place of a type."""
    if isinstance(schema, list):
        return list(map(_from_gemini, schema))
    if not isinstance(schema, dict):
        return schema
    converted = {key: _from_gemini(value) for key, value in schema.items()}
    if isinstance(kind := schema.get("type"), str) and kind.isupper():
        is_nullable = converted.pop("nullable", False)
        converted["type"] = [kind.lower(), "null"] if is_nullable else kind.lower()
    return converted
