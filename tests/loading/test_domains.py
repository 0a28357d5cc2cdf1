from datetime import date

import pytest
from jsonschema import validate

from sweepbench.usercode.functions import tool_function
from tests.support.spec_folder import spec_folder  # noqa: F401

TOOLS = '''
    from __future__ import annotations
    import datetime, functools
    from os.path import join
    from typing import Literal
    from pydantic import BaseModel, Field

    class Book(BaseModel):
        title: str

    class Shelf(BaseModel):
        shelves: list[Shelf] = []

    def order(state, book: Book, copy: int, day: datetime.date, by: Literal["post"] | None = None):
        """Order copies
        of a book.

        Args:
            book: What to order.
            copy (int): How many.
                Note: one at least.

        Returns:
            The order.
        """
        state["orders"].append(book.title)
        return copy, day, by

    async def count(shelf: Shelf, extra: int = Field(5, description="More.")):
        return len(shelf.shelves) + extra

    @functools.cache
    def ping():
        return "pong"

    def _helper(): ...
'''
LANGCHAIN_TOOLS = '''
    from typing import Annotated
    from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, tool

    @tool("add_up")
    def add(a: int, b: int = 1) -> int:
        """Add numbers.

        Args:
            a: The first.
        """
        return a + b

    @tool
    async def note(state: Annotated[dict, InjectedToolArg], text: str) -> None:
        """Keep a note."""
        state["note"] = text

    async def shout(text: str) -> str:
        """Shout."""
        return text.upper()

    loud = StructuredTool.from_function(coroutine=shout, name="loud")

    class Echo(BaseTool):
        def _run(self, text: str, times: int = 2) -> str:
            return text * times

    echo = Echo(name="echo", description="Echo.")
'''


def shop(folder, yaml="description: Books.", tools=None):
    folder.write("domains/shop/domain.yaml", yaml)
    if tools:
        folder.write("domains/shop/tools.py", tools)
    folder.tasks({"domains": ["shop"]})
    return folder


def domain_of(folder):
    return folder.load().resources.domains["shop"]


def test_schemas_of_functions_are_compact(folder):
    order, count, ping = domain_of(shop(folder, tools=TOOLS)).tools
    assert (order.name, count.name, ping.name) == ("order", "count", "ping")
    assert order.description == "Order copies of a book."
    book = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
    assert order.parameters == {
        "type": "object",
        "properties": {
            "book": book | {"description": "What to order."},
            "copy": {"type": "integer", "description": "How many. Note: one at least."},
            "day": {"type": "string", "format": "date"},
            "by": {"anyOf": [{"type": "string", "const": "post"}, {"type": "null"}]},
        },
        "required": ["book", "copy", "day"],
        "additionalProperties": False,
    }
    validate({"shelf": {"shelves": [{"shelves": [{}]}]}}, count.parameters)


def test_arguments_become_the_annotated_types(folder):
    domain, state = domain_of(shop(folder, tools=TOOLS)), {"orders": []}
    order = tool_function(domain, "order")
    arguments = {"book": {"title": "Emma"}, "copy": 4.0, "day": "2027-03-08"}
    result = order(state, arguments)
    assert (result, type(result[0])) == ((4, date(2027, 3, 8), None), int)
    assert state == {"orders": ["Emma"]}
    assert tool_function(domain, "order") is order
    assert tool_function(domain, "count")(state, {"shelf": {"shelves": [{}]}}) == 6
    assert tool_function(domain, "ping")(state, {}) == "pong"
    with pytest.raises(ValueError, match=r"^day: "):
        order(state, arguments | {"day": "Monday"})


def test_langchain_tools(folder):
    domain, state = domain_of(shop(folder, tools=LANGCHAIN_TOOLS)), {}
    add, note, loud, echo = domain.tools
    assert echo.parameters["required"] == ["text"]
    assert tool_function(domain, "echo")(state, {"text": "a"}) == "aa"
    assert (add.name, add.description, loud.name) == ("add_up", "Add numbers.", "loud")
    assert add.parameters["properties"]["a"] == {"type": "integer", "description": "The first."}
    assert list(note.parameters["properties"]) == ["text"]
    assert tool_function(domain, "add_up")(state, {"a": 2.0}) == 3
    assert tool_function(domain, "loud")(state, {"text": "hi"}) == "HI"
    tool_function(domain, "note")(state, {"text": "hi"})
    assert state == {"note": "hi"}


def test_a_fixed_answer_is_a_fresh_copy(folder):
    call = tool_function(domain_of(shop(folder, "tools: [{name: stock, returns: [1]}]")), "stock")
    call({}, {}).append(2)
    assert call({}, {}) == [1]


def test_the_whole_folder_travels_but_for_hidden_files_and_caches(folder):
    for name in (".env", "__pycache__/tools.pyc", "data/a.bin", "documents/faq.md"):
        folder.write(f"domains/shop/{name}", "text")
    domain = domain_of(shop(folder, tools="def ping(): ..."))
    assert list(domain.code.files) == ["data/a.bin", "documents/faq.md", "tools.py"]
    assert domain.documents == {"faq": "text"}


@pytest.mark.parametrize(
    ("parameters", "guess"), [("note: str, urgent: bool", "note"), ("to: str, body: str", "body")]
)
def test_the_reply_argument_is_guessed(folder, parameters, guess):
    shop(folder, "reply_tool: say", f"def say(state, {parameters}): ...")
    assert domain_of(folder).reply_argument == guess


def taking(properties):
    return f"tools: [{{name: a, parameters: {{type: object, properties: {properties}}}}}]"


@pytest.mark.parametrize(
    ("yaml", "tools", "message"),
    [
        ("instruction: x", None, "domain.yaml:1: instruction: there is no such key. Did you mean"),
        ("requires: [emial]", None, "domain.yaml:1: requires: there is no domain 'emial'"),
        ("workspace: files", None, "Add `files: {}` under state"),
        ("tools: [{name: a.b}]", None, "providers reject the tool name 'a.b'"),
        ("tools: [{name: a}]", "def a(): ...", "is also used at domains/shop/tools.py:1"),
        ("tools: [{name: a, parameters: {x: {type: string}}}]", None, "`type: object`"),
        (taking("{x: {type: str}}"), None, "properties.x.type: found 'str', but it must be string"),
        (taking("{x: {$ref: '#/$defs/X'}}"), None, "is not in this schema"),
        ("reply_tool: sey", "def say(a: str): ...", "Did you mean 'say'?"),
        ("reply_tool: say", "def say(a: str, b: str): ...", "Add reply_argument"),
        ("reply_tool: say\nreply_argument: c", "def say(a: str): ...", "Its arguments are a."),
        ("state: {}", "\n\nx = 1\n1 / 0", "domains/shop/tools.py:2: ZeroDivisionError"),
        ("state: {}", "def a(*names): ...", "tools.py:1: a cannot be a tool"),
        ("state: {}", "def a(x: 'Absent'): ...", "'Absent' is not defined"),
    ],
)
def test_refused(folder, yaml, tools, message):
    assert message in shop(folder, yaml, tools).problem()


def test_a_state_that_is_text_is_an_ordinary_argument(folder):
    tools = "def weather(state: str) -> 'OnlyForTypeCheckers':\n    return state"
    domain = domain_of(shop(folder, tools=tools))
    assert tool_function(domain, "weather")({}, {"state": "Ohio"}) == "Ohio"
