"""JSON Schemas of the spec, a task and a domain as people write them, for editors.

They follow from the records, their fields' docstrings and their `Written` markers. After
changing a record, or to settle a merge conflict in spec/schemas/, run
`python -m sweepbench.loading.editor_schemas`.
"""

import json
from pathlib import Path
from typing import Any

from docstring_parser import parse_from_object
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import ModelSchema, TupleSchema

from sweepbench.loading.domains.domain import DomainFile
from sweepbench.loading.sweep.spec_file import DatasetLocation, SpecFile, WrittenDataset
from sweepbench.spec.record import Record, Written, aliases_of, bare_field, marked
from sweepbench.spec.task import Task

FOLDER = Path(__file__).parents[1] / "spec" / "schemas"
_RECORDS: dict[str, type[Record]] = {"spec": SpecFile, "task": Task, "domain": DomainFile}

Schema = dict[str, Any]


def editor_schemas() -> dict[str, Schema]:
    """Each schema by the name of its file."""
    return {f"{name}.schema.json": editor_schema(name, record) for name, record in _RECORDS.items()}


def editor_schema(name: str, record: type[Record]) -> Schema:
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        **record.model_json_schema(schema_generator=_WithShorthands),
        "title": f"sweepbench {name}",
    }


class _WithShorthands(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tuple_schema(self, schema: TupleSchema) -> Schema:
        """One item may stand for a list of one."""
        as_list = super().tuple_schema(schema)
        return {"anyOf": [as_list, as_list["items"]]}

    def model_schema(self, schema: ModelSchema) -> Schema:
        record: type[Record] = schema["cls"]
        result = super().model_schema(schema)
        fields, markers = result["properties"], marked(record, Written)
        for name, how in markers.items():
            if how.form is not None:
                fields[name] = TypeAdapter(how.form).json_schema()
        for name, text in _descriptions(record).items():
            if name in fields:
                fields[name]["description"] = text
        fields |= {alias: fields[name] for alias, name in aliases_of(record).items()}
        for name in result.pop("required", ()):
            if not (how := markers.get(name, Written())).inferred:
                any_key = [{"required": [key]} for key in (name, *how.aliases)]
                result.setdefault("allOf", []).append({"anyOf": any_key})
        if bare := bare_field(record):
            result |= {"type": ["object", "string"], "if": {"type": "string"}, "then": fields[bare]}
        return result | {"additionalProperties": record.allows_other_keys}


def _descriptions(record: type[Record]) -> dict[str, str | None]:
    """The fields' docstrings. Pydantic could read them too, but would do so at every import."""
    owners = (Task, DatasetLocation) if record is WrittenDataset else record.__mro__[::-1]
    parsed = (parse_from_object(owner) for owner in owners if issubclass(owner, Record))
    return {field.arg_name: field.description for each in parsed for field in each.params}


if __name__ == "__main__":
    for file_name, content in editor_schemas().items():
        (FOLDER / file_name).write_text(json.dumps(content, indent=2) + "\n")
