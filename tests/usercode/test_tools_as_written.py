"""Tools as people write them are called rightly, or refused before any money is spent."""

import copy
from textwrap import dedent

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft4Validator, Draft202012Validator

from sweepbench.environments.environment_set import EnvironmentSet
from sweepbench.json_schema.drafts import upgraded
from sweepbench.usercode.functions import tool_function
from tests.support.episodes import assign
from tests.support.randomized import seeded
from tests.support.spec_folder import spec_folder  # noqa: F401

IMPORTS = """
import dataclasses, datetime, enum, operator
from typing import Annotated, Any, Literal, NewType, Optional
from typing_extensions import TypedDict
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, tool
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.types import Command, interrupt
from pydantic import BaseModel, Field

class IssueState(enum.Enum):
    OPEN = "open"

Status = Literal["open"]
Code = NewType("Code", str)

@dataclasses.dataclass
class Context:
    plan: str

class Shop(TypedDict):
    messages: list
    cart: Annotated[list, operator.add]

class Ledger: ...

class Customer(BaseModel):
    user: str
"""
STATE = {"user": "ann", "cart": ["pen"], "context": {"plan": "pro"}, "configurable": {"to": "EU"}}


def shop(folder, code="", **domain):
    folder.write("domains/shop/domain.yaml", yaml.safe_dump({"state": STATE} | domain))
    if code:
        folder.write("domains/shop/tools.py", IMPORTS + dedent(code))
    folder.tasks({"domains": ["shop"]})
    return folder


def act(parameters, body, decorator="@tool"):
    return f'{decorator}\ndef act({parameters}):\n    """Act."""\n    {body}\n'


def only_tool(folder):
    domain = folder.load().resources.domains["shop"]
    return domain.tools[0], tool_function(domain, domain.tools[0].name)


def statuses(folder, *calls):
    job = assign(folder.load())
    environments = EnvironmentSet(job.domain_set, job.task, tool_timeout_seconds=60)
    return [environments.call("act", arguments).status for arguments in calls]


@pytest.mark.sample(4)
@pytest.mark.parametrize("decorator", ["@tool", ""])
@pytest.mark.parametrize(
    ("parameter", "expression", "result"),
    [
        ("x: Annotated[str, InjectedToolCallId]", "x[:5]", "call_"),
        ("tool_call_id: Annotated[str, InjectedToolCallId()]", "tool_call_id[:5]", "call_"),
        ("x: Annotated[dict, InjectedState]", "x['user']", "ann"),
        ("x: Annotated[Shop, InjectedState]", "x['user']", "ann"),
        ("x: Annotated[Customer, InjectedState]", "x.user", "ann"),
        ("state: Annotated[list, InjectedState('cart')]", "state", ["pen"]),
        ("user: Annotated[str, InjectedToolArg]", "user", "ann"),
        ("x: Annotated[int, InjectedToolArg] = 3", "x", 3),
        ("config: RunnableConfig", "config['configurable']['to']", "EU"),
        ("x: Optional[RunnableConfig] = None", "x['configurable']['to']", "EU"),
        ("runtime: ToolRuntime", "[runtime.state['user'], runtime.context.plan]", ["ann", "pro"]),
        (
            "x: ToolRuntime[Context]",
            "[type(x.context).__name__, x.context.plan]",
            ["Context", "pro"],
        ),
    ],
)
def test_injected_arguments_are_hidden_and_filled(folder, decorator, parameter, expression, result):
    code = act(f"item: str, {parameter}", f"return item, {expression}", decorator)
    tool, call = only_tool(shop(folder, code))
    state = copy.deepcopy(STATE)
    assert list(tool.parameters["properties"]) == ["item"]
    assert call(state, {"item": "ink"}) == ("ink", result)
    assert state == STATE


def test_a_subclass_with_markers_in_its_schema(folder):
    code = """
        class Arguments(BaseModel):
            day: datetime.date
            db: Annotated[dict, InjectedState]

        class Book(BaseTool):
            def _run(self, day, db):
                raise NotImplementedError
            async def _arun(self, day, db):
                db["day"] = day.day

        act = Book(name="act", description="Act.", args_schema=Arguments)
    """
    (_, call), state = only_tool(shop(folder, code)), {"secret": "hidden"}
    call(state, {"day": "2027-03-08"})
    assert state["day"] == 8
    with pytest.raises(ValueError, match=r"^day: Field required$"):
        call(state, {})


def test_a_command_updates_the_state_and_answers_with_its_message(folder):
    body = (
        "return Command(goto='next', update={'cart': [item], 'user': 'bo', 'messages': "
        "[ToolMessage('Added.', tool_call_id=at, status='success' if item else 'error')]})"
    )
    injected = "db: Annotated[Shop, InjectedState], at: Annotated[str, InjectedToolCallId]"
    _, call = only_tool(shop(folder, act(f"item: str, {injected}", body)))
    state = copy.deepcopy(STATE)
    assert call(state, {"item": "ink"}) == "Added."
    assert state == STATE | {"cart": ["pen", "ink"], "user": "bo"}
    assert statuses(folder, {"item": "ink"}, {"item": ""}) == ["ok", "failed"]


def test_a_store_lasts_for_one_run_and_is_part_of_its_state(folder):
    body = (
        "old = s.get(('a', 'b'), 'k'); s.put(('a', 'b'), 'k', {'n': n}); return old and old.value"
    )
    _, call = only_tool(shop(folder, act("n: int, s: Annotated[Any, InjectedStore()]", body)))
    state = {}
    assert [call(state, {"n": 1}), call(state, {"n": 2}), call({}, {"n": 3})] == [
        None,
        {"n": 1},
        None,
    ]
    assert state == {"store": {"a.b": {"k": {"n": 2}}}}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (act("db: Annotated[Any, InjectedToolArg]", "pass"), "Add `db` under state"),
        (act("x: Annotated[list, InjectedState('messages')]", "pass"), "Add `messages`"),
        (act("x: ToolRuntime[Customer]", "pass"), "user: Field required"),
        (act("", "return interrupt('Sure?')"), "calls interrupt"),
        (act("user, other", "pass", "@tool(args_schema=Customer)"), "lacks the parameter other"),
        (act("x: str = Field(json_schema_extra={'pattern': '('})", "pass", ""), "not a regular"),
        ("async def act():\n    yield 1", "Return it whole"),
    ],
)
def test_a_tool_that_cannot_be_called_is_refused(folder, code, message):
    [problem] = [p for p in shop(folder, code).problems() if "tools.py:" in p]
    assert "act cannot be a tool" in problem
    assert message in problem


@pytest.mark.sample(4)
@pytest.mark.parametrize("decorator", ["@tool", ""])
@pytest.mark.parametrize(
    ("written", "value"),
    [
        *(
            (f": {kind}", "open")
            for kind in ("IssueState", "'IssueState | None'", "Status", "Code")
        ),
        (": list[str]", ["open"]),
        (": bool", True),
        ("='open'", "open"),
    ],
)
def test_a_state_that_is_no_dict_is_the_models_argument(folder, decorator, written, value):
    code = act(f"state{written}", "return getattr(state, 'value', state)", decorator)
    tool, call = only_tool(shop(folder, code))
    assert list(tool.parameters["properties"]) == ["state"]
    assert call({}, {"state": value}) == value


@pytest.mark.parametrize(
    "written", ["", ": Shop", ": Ledger", ": 'Absent'", ": dict | None = None", ": Any"]
)
def test_any_other_leading_state_is_the_domains(folder, written):
    (tool, call), state = only_tool(shop(folder, act(f"state{written}", "state['a'] = 1", ""))), {}
    call(state, {})
    assert (tool.parameters["properties"], state) == ({}, {"a": 1})


@pytest.mark.parametrize("decorator", ["@tool", ""])
def test_a_stateful_tool_may_have_an_argument_called_state(folder, decorator):
    code = act("state, db: Annotated[dict, InjectedState]", "db['issue'] = state", decorator)
    (_, call), state = only_tool(shop(folder, code)), {}
    call(state, {"state": "closed"})
    assert state == {"issue": "closed"}


def test_a_stored_schema_decides_what_is_injected(folder):
    code = act("state: IssueState, at: Annotated[str, InjectedToolCallId]", "return state, at", "")
    domain = shop(folder, code).load().resources.domains["shop"]
    release_1 = {"type": "object", "properties": {"at": {"type": "string"}}}
    tools = (domain.tools[0].model_copy(update={"parameters": release_1}),)
    call = tool_function(domain.model_copy(update={"tools": tools}), "act")
    assert call({"a": 1}, {"at": "mine"}) == ({"a": 1}, "mine")


def test_a_unicode_pattern(folder):
    shop(folder, act(r"name: str = Field(pattern=r'^[\p{L} ]+$')", "return name", ""))
    assert statuses(folder, {"name": "Zoë 李"}, {"name": "R2"}) == ["ok", "invalid"]


def test_an_older_draft_with_unicode_keys(folder):
    parameters = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": {"_at": {"items": [{"type": "number"}], "additionalItems": False}},
        "patternProperties": {r"^\p{Lu}": {"$ref": "#/properties/_at/items/0"}},
        "additionalProperties": False,
    }
    shop(folder, tools=[{"name": "act", "parameters": parameters}])
    wrong = [{"_at": ["a"]}, {"_at": [1, 2]}, {"É": "a"}, {"é": 1}]
    assert statuses(folder, {"_at": [1], "É": 2}, *wrong) == ["ok"] + ["invalid"] * 4


def test_a_slow_pattern_leaves_only_its_own_value_unchecked(folder, monkeypatch):
    monkeypatch.setattr("sweepbench.system.regex_search.LIMIT_SECONDS", 0.05)
    properties = {"code": {"pattern": "^(a|aa)+$"}, "n": {"type": "integer"}}
    shop(
        folder, tools=[{"name": "act", "parameters": {"type": "object", "properties": properties}}]
    )
    slow = {"code": "a" * 80 + "!"}
    assert statuses(folder, slow, slow | {"n": "x"}, {"code": "!"}) == ["ok", "invalid", "invalid"]


NUMBERS = st.integers(0, 2)
DRAFT_4 = st.recursive(
    st.fixed_dictionaries({"minimum": NUMBERS, "exclusiveMinimum": st.booleans()}),
    lambda part: st.fixed_dictionaries(
        {},
        optional={
            "items": part | st.lists(part, min_size=1, max_size=2),
            "additionalItems": part | st.booleans(),
            "properties": st.dictionaries(st.sampled_from(["a", "items"]), part),
            "dependencies": st.fixed_dictionaries({"a": part | st.just(["items"])}),
        },
    ),
    max_leaves=4,
)
VALUES = st.recursive(
    NUMBERS,
    lambda v: st.lists(v) | st.dictionaries(st.sampled_from(["a", "items"]), v),
    max_leaves=4,
)


@seeded()
@given(DRAFT_4, VALUES)
def test_an_upgraded_schema_accepts_the_same_values(schema, value):
    newer = upgraded(schema)
    Draft202012Validator.check_schema(newer)
    assert Draft202012Validator(newer).is_valid(value) == Draft4Validator(schema).is_valid(value)


def test_a_system_prompt_from_a_file(folder):
    folder.write("prompts/v2.md", "Be brief.\r\nBe kind.\r\n".encode("utf-8-sig"))
    folder.spec(agents=[{"system_prompt": {"file": "prompts/v2.md"}}])
    assert folder.load().spec.agents[0].system_prompt == "Be brief.\nBe kind."
    folder.spec(agents=[{"system_prompt": {"file": "prompts/v3.md"}}])
    assert "Did you mean 'v2.md'?" in folder.problem()
    folder.spec(agents=[{"system_prompt": "prompts/v2.md"}])
    study = folder.load()
    assert study.spec.agents[0].system_prompt == "prompts/v2.md"
    assert "write {file: prompts/v2.md}" in study.notices[0]
