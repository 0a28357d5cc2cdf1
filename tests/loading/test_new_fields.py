"""A field is declared on its record alone."""

import json
from contextlib import suppress
from typing import Annotated

import pytest
from jsonschema import Draft202012Validator

from sweepbench.diagnostics import Diagnostics, place_of
from sweepbench.errors import InputError
from sweepbench.loading.editor_schemas import editor_schema
from sweepbench.loading.fields import read_record
from sweepbench.spec.model import ADJUSTABLE
from sweepbench.spec.record import Record, Written
from tests.support.live import plain_server
from tests.support.spec_folder import spec_folder  # noqa: F401


class Step(Record):
    text: Annotated[str, Written(aliases=("say",), bare=True)]


class Script(Record):
    steps: tuple[Step, ...] = ()


@pytest.mark.parametrize(
    ("steps", "is_valid"),
    [("hi", True), (["hi"], True), ({"say": "hi"}, True), ([{}], False), ({"sai": "hi"}, False)],
)
def test_a_marker_reaches_the_reader_and_the_schema(steps, is_valid):
    schema = editor_schema("script", Script)
    assert Draft202012Validator(schema).is_valid({"steps": steps}) == is_valid
    with suppress(InputError), Diagnostics():
        script = read_record(Script, {"steps": steps}, place_of("f"))
    assert script == (Script(steps=(Step(text="hi"),)) if is_valid else None)


@pytest.mark.parametrize("key", ["follow_up", "check_comand", "expected_tool_call"])
def test_a_misspelling_of_any_field_is_refused(folder, key):
    folder.tasks({key: "call back"})
    assert f"{key}: there is no such field. Did you mean" in folder.problem()
    folder.tasks({"metadata": {key: "call back"}})
    assert folder.task().metadata == {key: "call back"}


def test_only_fields_that_do_not_shape_results_are_adjustable():
    assert {
        *("api_key_env", "limits", "price", "max_tools", "context_tokens"),
        *("timeout_seconds", "max_retries", "check_prompt_tokens"),
    } <= ADJUSTABLE
    assert not ADJUSTABLE & {"name", "model", "provider", "base_url", "api", "params"}


@pytest.mark.parametrize(
    ("invoice", "is_noticed"),
    [("7", True), (7.5, True), (True, True), (7, False), (7.0, False), ({"$not": 8}, False)],
)
def test_an_expected_argument_that_the_schema_rules_out_gets_a_notice(folder, invoice, is_noticed):
    calls = [{"name": "refund", "args": {"invoice": invoice}}]
    folder.tasks({"domains": ["billing"], "expected_tool_calls": calls})
    assert any("no call can match" in notice for notice in folder.load().notices) == is_noticed


def test_exact_state_says_when_it_cannot_see_a_servers_changes(folder):
    folder.write("domains/billing/domain.yaml", json.dumps({"mcp": {"command": plain_server()}}))
    folder.tasks({"domains": ["billing"], "exact_state": True, "expected_tool_calls": []})
    assert any("`exact_state` cannot see" in notice for notice in folder.load().notices)
