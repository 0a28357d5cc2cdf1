"""JSON Schemas of the spec, a task and a domain as people write them, for editors.

They are derived from the records, widened by the readers' shorthands. After changing either, run
`python -m sweepbench.loading.editor_schemas` to rewrite the files in schemas/.
"""

import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from sweepbench.loading.readers.agent import KINDS
from sweepbench.loading.readers.domain import TOOL_NAME, DomainFile
from sweepbench.loading.readers.model import PROVIDER_ALIASES
from sweepbench.loading.readers.task_fields import ALIASES, CALL_ALIASES
from sweepbench.spec.providers import PRESETS
from sweepbench.spec.record import Record
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task

FOLDER = Path(__file__).parents[1] / "spec" / "schemas"

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_TEXTS: Schema = {"type": "array", "items": _TEXT}


class _WithoutFieldTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def editor_schemas() -> dict[str, Schema]:
    """Each schema by the name of its file."""
    return {
        "spec.schema.json": _spec(),
        "task.schema.json": _task(),
        "domain.schema.json": _domain(),
    }


def _spec() -> Schema:
    schema, task = _derive(SweepSpec, "spec", "The models, tasks and axes of one sweep."), _task()
    definitions = schema["$defs"] = schema["$defs"] | task["$defs"]
    model, agent = definitions["ModelSpec"], definitions["AgentSpec"]
    del model["required"], model["description"], agent["required"]
    model["properties"]["provider"] = {"enum": [*PRESETS, *PROVIDER_ALIASES]}
    for_one_task = ("task_id", "prompt")
    defaults = {
        k: v for k, v in task["properties"].items() if ALIASES.get(k, k) not in for_one_task
    }
    definitions["Dataset"] = {
        "type": "object",
        "description": "Keys other than path and name are defaults for its tasks.",
        "properties": {"path": _TEXT, "name": _TEXT} | defaults,
        "additionalProperties": False,
    }
    any_model = _either("provider/model, or in full.", _TEXT, _reference("ModelSpec"))
    any_agent = _either("A kind, or in full.", {"enum": list(KINDS)}, _reference("AgentSpec"))
    any_dataset = _either("A bundled name, a path, or in full.", _TEXT, _reference("Dataset"))
    schema["properties"] |= {
        "models": _list_of(any_model),
        "judge": any_model,
        "agents": _list_of(any_agent),
        "datasets": _list_of(any_dataset),
        "domain_paths": _TEXTS | {"description": "Folders of domains, from the spec's folder."},
        "distractors": _either("Domains, or the name of a file that lists them.", _TEXT, _TEXTS),
    }
    return _allow_lone_items(schema) | {"required": ["models", "datasets"]}


def _task() -> Schema:
    schema = _derive(Task, "task", "One prompt with its checks. Other fields are kept as metadata.")
    fields = schema["properties"]
    fields["task_id"]["type"] = ["string", "number"]
    named = {"type": "object", "additionalProperties": _TEXT}
    about = fields["acceptance_criteria"]["description"]
    fields["acceptance_criteria"] = _either(about, _TEXTS, named, _TEXT)
    fields |= {alias: fields[field] for alias, field in ALIASES.items()}
    for field, record in (("expected_tool_calls", "ExpectedCall"), ("oracle_plan", "PlannedCall")):
        call, aliases = schema["$defs"][record], CALL_ALIASES[field]
        call["properties"] |= {alias: call["properties"][key] for alias, key in aliases.items()}
        call |= _one_name_of(call.pop("required")[0], aliases)
        calls = {"type": ["array", "null"], "items": {"anyOf": [_reference(record), _TEXT]}}
        fields[field] = calls | {"description": fields[field]["description"]}
    del schema["required"], schema["additionalProperties"]
    del schema["$defs"]["PlannedCall"]["additionalProperties"]
    schema["allOf"] = [_one_name_of("task_id", ALIASES), _one_name_of("prompt", ALIASES)]
    return _allow_lone_items(schema)


def _domain() -> Schema:
    schema = _derive(DomainFile, "domain", "Instructions, tools and their starting state.")
    schema["$defs"]["FixedTool"]["properties"]["name"]["pattern"] = f"^{TOOL_NAME}$"
    schema["properties"]["name"] = _TEXT | {"description": "If given, the folder's name."}
    return _allow_lone_items(schema)


def _derive(record: type[Record], title: str, description: str) -> Schema:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **record.model_json_schema(schema_generator=_WithoutFieldTitles),
        "title": f"sweepbench {title}",
        "description": description,
    }


def _allow_lone_items(schema: Schema) -> Schema:
    for name, field in schema["properties"].items():
        if field.get("type") == "array":
            about = {key: field[key] for key in ("description", "default") if key in field}
            as_list = {key: value for key, value in field.items() if key not in about}
            schema["properties"][name] = about | {"anyOf": [as_list, field["items"]]}
    return schema


def _one_name_of(field: str, aliases: dict[str, str]) -> Schema:
    names = [field, *(alias for alias, target in aliases.items() if target == field)]
    return {"anyOf": [{"required": [name]} for name in names]}


def _either(description: str, *choices: Schema) -> Schema:
    return {"description": description, "anyOf": list(choices)}


def _list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item, "minItems": 1}


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


if __name__ == "__main__":
    for file_name, content in editor_schemas().items():
        (FOLDER / file_name).write_text(json.dumps(content, indent=2) + "\n")
