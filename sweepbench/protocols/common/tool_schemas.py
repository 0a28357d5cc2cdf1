"""What each provider refuses in a tool's schema. One such tool fails every request that has it.

What can be said another way with the same meaning is mended as it is sent, and the rest is refused
at `plan`. A schema that the provider takes is sent as written.
"""

import copy
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sweepbench.protocols.common.lenient import as_object
from sweepbench.protocols.request import ToolSet, encode
from sweepbench.spec.model import ModelSpec

Schema = dict[str, Any]

_COMBINERS = ("anyOf", "oneOf", "allOf")
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_HOLD_SCHEMAS = ("items", "prefixItems", "additionalProperties", "not", *_COMBINERS)
_PLAIN_OBJECT = {"type", "properties", "required", "title"}
_CLAUDES_KEYWORDS = _PLAIN_OBJECT | {"description", "enum", "const", "items", "anyOf", "allOf"}
_CLAUDES_KEYWORDS |= {"additionalProperties", "$ref", "$defs", "definitions"}
_CLAUDES_FORMATS = ["date-time", "time", "date", "duration", "email", "hostname", "uri", "uuid"]
_CLAUDES_FORMATS += ["ipv4", "ipv6"]


def _drop_empty_required(parameters: Schema) -> None:
    for schema in _schemas_in(parameters):
        if schema.get("required") == [] and not schema.get("properties"):
            del schema["required"]


def _give_arrays_items(parameters: Schema) -> None:
    for schema in _schemas_in(parameters):
        kind = schema.get("type")
        if kind == "array" or (isinstance(kind, list) and "array" in kind):
            schema.setdefault("items", {})


def _merge_all_of(parameters: Schema) -> None:
    """Only plain objects with no property in common, whose union means just the same."""
    parts = parameters.get("allOf")
    if not isinstance(parts, list) or parameters.keys() & {"additionalProperties", "$ref"}:
        return
    if not all(isinstance(part, dict) and part.keys() <= _PLAIN_OBJECT for part in parts):
        return
    properties = [item for p in (parameters, *parts) for item in p.get("properties", {}).items()]
    required = [name for part in (parameters, *parts) for name in part.get("required", ())]
    if len(dict(properties)) == len(properties):
        del parameters["allOf"]
        parameters["properties"] = dict(properties)
        if required:
            parameters["required"] = list(dict.fromkeys(required))


@dataclass(frozen=True)
class _SchemaRules:
    provider: str
    # Each changes a tool's parameters in place.
    mends: tuple[Callable[[Schema], None], ...] = ()
    refused_at_root: tuple[str, ...] = ()
    # A pattern, and the same in words.
    tool_name: tuple[str, str] | None = None
    argument_name: tuple[str, str] | None = None

    def mend(self, tools: ToolSet) -> ToolSet:
        functions = [*map(self.mended, tools.functions)]
        return tools if functions == tools.functions else ToolSet.of(functions)

    def mended(self, function: Mapping[str, Any]) -> Schema:
        result = copy.deepcopy(dict(function))
        if isinstance(result.get("parameters"), dict):
            for mend in self.mends:
                mend(result["parameters"])
        return result


# By `Preset.schema_dialect`.
_RULES = {
    "anthropic": _SchemaRules(
        "Anthropic",
        mends=(_merge_all_of,),
        refused_at_root=_COMBINERS,
        argument_name=(r"[A-Za-z0-9_.-]{1,64}", "up to 64 of A-Z, a-z, 0-9, _, . and -"),
    ),
    "gemini": _SchemaRules("Gemini", tool_name=(r"[A-Za-z_].*", "start with a letter or _")),
    "groq": _SchemaRules("Groq", mends=(_drop_empty_required,)),
    "openai": _SchemaRules(
        "OpenAI",
        mends=(_merge_all_of, _give_arrays_items),
        refused_at_root=(*_COMBINERS, "enum", "not"),
    ),
}


def tools_for(model: ModelSpec, tools: ToolSet) -> ToolSet:
    """The tools as the model's provider takes them."""
    rules = _RULES.get(model.preset.schema_dialect or "")
    return tools.encoded_by(rules.mend) if rules and rules.mends else tools


def refusals(model: ModelSpec, function: Mapping[str, Any]) -> Iterator[str]:
    """Why the model's provider would refuse this tool even once mended, and what to do."""
    if (rules := _RULES.get(model.preset.schema_dialect or "")) is None:
        return
    parameters = rules.mended(function).get("parameters") or {}
    for keyword in rules.refused_at_root:
        if keyword in parameters:
            yield (
                f"{rules.provider} refuses `{keyword}` at the top of a tool's parameters. Move "
                "it into one argument, or state the rule in the tool's description."
            )
    if (rule := rules.tool_name) and not re.fullmatch(rule[0], function["name"]):
        yield f"{rules.provider} refuses its `name`, which must {rule[1]}. Rename the tool."
    for name in parameters.get("properties", {}):
        if (rule := rules.argument_name) and not re.fullmatch(rule[0], name):
            yield (
                f"{rules.provider} refuses the name {name!r} under `properties`. "
                f"Rename that argument, with {rule[1]}."
            )


def can_be_strict(parameters: Any) -> bool:
    """OpenAI's strict mode takes only objects that require all their properties, and no others."""
    return isinstance(parameters, dict) and all(
        schema.get("additionalProperties") is False
        and isinstance(required := schema.get("required", []), list)
        and all(name in required for name in as_object(schema.get("properties")))
        for schema in _schemas_in(parameters)
        if schema is parameters or schema.get("type") == "object"
    )


def for_claudes_grammar(given: Schema) -> Schema:
    """For Claude's structured output and strict tools. A rule that they lack is put into words."""
    result = copy.deepcopy(given)
    for schema in _schemas_in(result):
        schema.pop("$schema", None)
        if "oneOf" in schema:
            schema["anyOf"] = schema.pop("oneOf")
        if schema.get("type") == "object" or "properties" in schema:
            schema["additionalProperties"] = False
        if rules := {k: schema.pop(k) for k, v in [*schema.items()] if not _claude_takes(k, v)}:
            said = (schema.get("description"), f"It must meet {encode(rules).decode()}.")
            schema["description"] = " ".join(str(text) for text in said if text)
    return result


def _claude_takes(keyword: str, value: Any) -> bool:
    if keyword == "minItems":
        return value in (0, 1)
    return value in _CLAUDES_FORMATS if keyword == "format" else keyword in _CLAUDES_KEYWORDS


def _schemas_in(schema: Any) -> Iterator[Schema]:
    if isinstance(schema, list):
        for item in schema:
            yield from _schemas_in(item)
    elif isinstance(schema, dict):
        yield schema
        for key, value in schema.items():
            if key in _HOLD_NAMED_SCHEMAS and isinstance(value, dict):
                yield from _schemas_in(list(value.values()))
            elif key in _HOLD_SCHEMAS:
                yield from _schemas_in(value)
