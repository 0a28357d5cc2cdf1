"""One BFCL entry as a task and the domain that holds its functions."""

from dataclasses import dataclass
from textwrap import shorten
from typing import Any

from sweepbench.integrations.bfcl.answers import AllowedCall, expected_arguments
from sweepbench.integrations.bfcl.schema import Schema, json_schema
from sweepbench.integrations.bfcl.source import (
    BfclAnswer,
    BfclQuestion,
    Category,
    Function,
    LeftOut,
    parse,
)
from sweepbench.integrations.names import free_name, safe_name
from sweepbench.json_schema.tool_schema import schema_problems
from sweepbench.scorers.reference import placeholder
from sweepbench.spec.domain import Domain, Tool
from sweepbench.spec.record import fingerprint
from sweepbench.spec.task import ExpectedCall, PlannedCall, Task

RELEVANCE_CHECK = "checks.py:made_a_call"


@dataclass(frozen=True)
class BfclEntry:
    task: Task
    domain: Domain
    # Its functions' names, normalized so that other entries' spellings of them compare equal.
    functions: frozenset[str]


def convert_entry(category: Category, task_id: str, *, keep_names: bool) -> BfclEntry:
    """Raises LeftOut."""
    question = parse(BfclQuestion, category.questions[task_id])
    instructions, prompt = _texts(question)
    # Of two functions with one name, BFCL checks against the first.
    functions: dict[str, Function] = {}
    for function in question.functions:
        functions.setdefault(function.name, function)
    schemas = {name: _parameters(function) for name, function in functions.items()}
    calls = _calls(category, task_id, schemas)
    for name, schema in schemas.items():
        for _, what in schema_problems(schema):
            raise LeftOut(f"in the parameters of {name}, {what}")

    # Named by content: the category's name would tell the model what is expected of it, and
    # imports that know nothing of each other must not clash.
    described = [(name, functions[name].description, schemas[name]) for name in functions]
    digest = fingerprint([instructions, described, keep_names])
    names = _tool_names(list(functions), "" if keep_names else f"_{digest[:6]}")
    tools = tuple(
        Tool(name=names[name], description=description, parameters=schema, returns="Done.")
        for name, description, schema in described
    )
    domain = Domain(
        name=f"bfcl_{digest[:12]}",
        description=shorten(" ".join(tool.description for tool in tools), 300, placeholder=" ..."),
        instructions=instructions,
        tools=tools,
    )
    task = Task(
        task_id=task_id,
        prompt=prompt,
        task_class=category.name,
        domains=(domain.name,),
        single_turn=True,
        **_checks(category, [(names[name], expected) for name, expected in calls], tools),
    )
    return BfclEntry(task, domain, frozenset(safe_name(name).lower() for name in functions))


def _texts(question: BfclQuestion) -> tuple[str, str]:
    """What the system says, and what the user does."""
    if len(question.turns) > 1:
        raise LeftOut(f"it is multi-turn ({len(question.turns)} turns), and a task is one prompt.")
    said: dict[str, list[str]] = {"system": [], "user": []}
    for message in question.turns[0] if question.turns else ():
        if message.role not in said:
            raise LeftOut(f"it holds an earlier {message.role} message, and a task is one prompt.")
        said[message.role].append(message.content)
    if not "".join(said["user"]).strip():
        raise LeftOut("it has no user message.")
    return "\n\n".join(said["system"]), "\n\n".join(said["user"])


def _parameters(function: Function) -> Schema:
    return json_schema({"properties": {}} | function.parameters | {"type": "dict"})


def _calls(
    category: Category, task_id: str, schemas: dict[str, Schema]
) -> list[tuple[str, AllowedCall]]:
    if category.answers is None:
        return []
    if task_id not in category.answers:
        raise LeftOut("the answers have no entry with its id.")
    calls = []
    for call in parse(BfclAnswer, category.answers[task_id]).ground_truth:
        for name, allowed in call.items():
            if name not in schemas:
                raise LeftOut(f"its answer calls {name}, which is not among its functions.")
            calls.append((name, expected_arguments(allowed, schemas[name])))
    return calls


def _tool_names(functions: list[str], suffix: str) -> dict[str, str]:
    names: dict[str, str] = {}
    # Between flight.book and flight_book, the one that needs no change keeps its name.
    for name in sorted(functions, key=lambda name: safe_name(name) != name):
        names[name] = free_name(name, names.values(), suffix)
    return names


def _checks(
    category: Category, calls: list[tuple[str, AllowedCall]], tools: tuple[Tool, ...]
) -> dict[str, Any]:
    if category.answers is not None or "irrelevance" in category.name:
        return {
            "match": "any_order",
            "expected_tool_calls": [ExpectedCall(name=n, args=call.matcher) for n, call in calls],
            "oracle_plan": [PlannedCall(tool_name=n, arguments=call.literal) for n, call in calls],
        }
    if not tools:
        raise LeftOut("it expects a call and offers no function.")
    any_call = PlannedCall(tool_name=tools[0].name, arguments=placeholder(tools[0].parameters))
    return {
        "match": "advisory",
        "expected_tool_calls": [ExpectedCall(name=tool.name, optional=True) for tool in tools],
        "oracle_plan": [any_call],
        "check": RELEVANCE_CHECK,
    }
