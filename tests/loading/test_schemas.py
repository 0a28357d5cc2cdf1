import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from sweepbench.errors import InputError
from sweepbench.loading.editor_schemas import FOLDER, editor_schemas
from sweepbench.loading.formats.rows import read_rows
from sweepbench.loading.formats.yaml_file import read_mapping
from sweepbench.loading.load import SPEC_KEYS, load_study
from sweepbench.system.bundled import bundled
from tests.support.spec_folder import SPEC, TASK, spec_folder  # noqa: F401

DOCS = Path(__file__).parents[2] / "docs"


def validator(name):
    return Draft202012Validator(json.loads((FOLDER / f"{name}.schema.json").read_text()))


def loads(folder):
    try:
        return bool(folder.load())
    except InputError:
        return False


@pytest.mark.sample(1)
@pytest.mark.parametrize(("name", "schema"), editor_schemas().items(), ids=list(editor_schemas()))
def test_the_files_are_in_step_with_the_records(name, schema):
    Draft202012Validator.check_schema(schema)
    stored = json.loads((FOLDER / name).read_text())
    assert stored == schema, "Run: python -m sweepbench.loading.editor_schemas"


def test_the_spec_schema_has_the_readers_keys():
    assert validator("spec").schema["properties"].keys() == set(SPEC_KEYS)


@pytest.mark.slow
def test_bundled_files_fit_the_schemas():
    spec, task, domain = map(validator, ("spec", "task", "domain"))
    for path in bundled("examples").glob("*.yaml"):
        spec.validate(read_mapping(path, "")[0])
        assert load_study(path.stem).datasets
    for path in bundled("domains").glob("*/domain.yaml"):
        domain.validate(read_mapping(path, "")[0])
    rows = [row for path in bundled("datasets").glob("*.jsonl") for row, _ in read_rows(path)]
    assert rows
    for row in rows:
        task.validate(row)


@pytest.mark.parametrize(
    ("change", "is_valid"),
    [
        ({"models": {"name": "dry", "provider": "sim", "simulate": {"pass_rate": 0.5}}}, True),
        ({"agents": ["swarm", {"name": "bare", "tools": []}], "domain_counts": [1, "own"]}, True),
        ({"datasets": [{"path": "tasks.jsonl", "category": "c", "domains": "billing"}]}, True),
        ({"distractors": "distractors_v1", "positions": "last"}, True),
        ({"repeat": 3}, False),
        ({"domain_counts": [-1]}, False),
        ({"agents": ["reakt"]}, False),
        ({"models": [{"provider": "sim", "api_key": "x"}]}, False),
        ({"datasets": [{"path": "tasks.jsonl", "prompt": "x"}]}, False),
    ],
)
def test_spec_schema_and_reader_agree(folder, change, is_valid):
    folder.spec(**change)
    assert validator("spec").is_valid(SPEC | change) == loads(folder) == is_valid


@pytest.mark.parametrize(
    ("change", "is_valid"),
    [
        ({"task_id": 4, "level": 2, "acceptance_criteria": {"kind": "Is kind."}}, True),
        ({"domains": "billing", "expected_tool_calls": ["refund", {"tool": "refund"}]}, True),
        ({"match": "loose"}, False),
        ({"min_overlap": 2}, False),
        ({"domains": "billing", "expected_tool_calls": [{"args": {}}]}, False),
    ],
)
def test_task_schema_and_reader_agree(folder, change, is_valid):
    folder.tasks(change)
    assert validator("task").is_valid(TASK | change) == loads(folder) == is_valid


def test_the_manuals_examples_load_and_it_names_every_key(folder):
    manual = (DOCS / "spec.md").read_text() + (DOCS / "tasks-and-domains.md").read_text()
    for name, content in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", manual, re.M | re.S):
        folder.write(name, content)
    study = folder.load()
    assert study.spec.name == yaml.safe_load((folder.path / "spec.yaml").read_text())["name"]
    assert "refund" in [tool.name for tool in study.resources.domains["billing"].tools]
    spec, task, domain = (validator(name).schema for name in ("spec", "task", "domain"))
    for schema in (spec, task, domain, spec["$defs"]["ModelSpec"], spec["$defs"]["AgentSpec"]):
        assert [key for key in schema["properties"] if f"`{key}`" not in manual] == []
