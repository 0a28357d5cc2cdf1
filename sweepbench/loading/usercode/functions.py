"""The tools in a domain's tools.py: their schemas, and how to call them with JSON arguments."""

import copy
import inspect
import re
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache, partial
from types import ModuleType, SimpleNamespace
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from sweepbench.loading.readers.tool_schema import compact_schema
from sweepbench.loading.usercode.code import CodeError, load_module
from sweepbench.loading.usercode.docstrings import read_docstring
from sweepbench.spec.domain import Code, Domain, Tool

# Takes the domain's state and the call's arguments.
ToolFunction = Callable[[dict[str, Any], dict[str, Any]], Any]


_TEXT_TYPE = re.compile(r"'?(?:(?:Annotated|Optional)\[)?(?:str\b|Literal\[)")


@dataclass(frozen=True)
class FoundTool:
    """A tool of tools.py, or why a function cannot be one."""

    name: str
    line: int | None
    tool: Tool | None = None
    problem: str | None = None


def find_tools(code: Code) -> list[FoundTool]:
    found = []
    for name, target in _targets(load_module(code)).items():
        function = inspect.unwrap(target) if inspect.isfunction(target) else _wrapped(target)
        line = function.__code__.co_firstlineno if inspect.isfunction(function) else None
        try:
            found.append(FoundTool(name, line, tool=_describe(name, target)))
        except Exception as error:  # Evaluating an annotation may raise anything.
            cause = str(error).split("\n")[0].split(". ")[0].rstrip(".")
            fix = "Use named parameters of JSON-like types; start a helper's name with _."
            found.append(FoundTool(name, line, problem=f"{name} cannot be a tool: {cause}. {fix}"))
    return found


def tool_function(domain: Domain, name: str) -> ToolFunction:
    """A function of (state, arguments) that runs one of the domain's tools."""
    tool = next((tool for tool in domain.tools if tool.name == name), None)
    if tool is None:
        raise CodeError(f"the domain {domain.name} has no tool {name!r}.")
    if tool.in_code and domain.code:
        return _caller(load_module(domain.code), name)
    return lambda state, arguments: copy.deepcopy(tool.returns)


@cache
def _targets(module: ModuleType) -> dict[str, Any]:
    """Public functions defined in the module, and its LangChain tools, by tool name."""
    # If the user's code has not imported LangChain, it has none of its tools.
    langchain = sys.modules.get("langchain_core.tools.base")
    public = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    tools = [v for v in public.values() if langchain and isinstance(v, langchain.BaseTool)]
    wrapped = [_wrapped(tool) for tool in tools]
    targets = {}
    for name, value in public.items():
        if any(value is tool for tool in tools):
            targets[value.name] = value
        elif _is_defined_in(module, value) and value not in wrapped:
            targets[name] = value
    return targets


def _is_defined_in(module: ModuleType, value: Any) -> bool:
    # Unwrapping sees through decorators such as functools.cache.
    if not callable(value) or not inspect.isfunction(inspect.unwrap(value)):
        return False
    return bool(inspect.unwrap(value).__module__ == module.__name__)


def _is_langchain(target: Any) -> bool:
    return hasattr(target, "tool_call_schema")


def _wrapped(tool: Any) -> Any:
    return getattr(tool, "func", None) or getattr(tool, "coroutine", None)


def _takes_state(function: Any) -> bool:
    parameters = inspect.signature(function).parameters if callable(function) else {}
    if next(iter(parameters), None) != "state":
        return False
    # A `state` of type text, as in `weather(state: str)`, is an ordinary argument.
    return not _TEXT_TYPE.match(inspect.formatannotation(parameters["state"].annotation))


def _describe(name: str, target: Any) -> Tool:
    if _is_langchain(target):
        description, notes = read_docstring(target.description)
        schema = target.tool_call_schema
        if not isinstance(schema, dict):
            schema = schema.model_json_schema()
        if not target.args_schema:
            required = [key for key, part in target.args.items() if "default" not in part]
            schema = schema | {"properties": target.args, "required": required}
        hidden = ("state",) if _takes_state(_wrapped(target)) else ()
    else:
        description, notes = read_docstring(target.__doc__ or "")
        schema, hidden = _arguments_model(target).model_json_schema(), ()
    parameters = compact_schema(schema, notes, without=hidden)
    return Tool(name=name, description=description, parameters=parameters, in_code=True)


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = list(inspect.signature(function).parameters.values())
    return parameters[1:] if _takes_state(function) else parameters


@cache
def _arguments_model(function: Callable[..., Any]) -> type[BaseModel]:
    # Only the arguments' hints are resolved: others may be imported under TYPE_CHECKING alone.
    written = {p.name: p.annotation for p in _parameters(function) if p.annotation is not p.empty}
    namespace = inspect.unwrap(function).__globals__
    hints = get_type_hints(SimpleNamespace(__annotations__=written), namespace, include_extras=True)
    fields: dict[str, Any] = {}
    for parameter in _parameters(function):
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"its parameter {parameter.name} is {parameter.kind.description}")
        hint = Annotated[hints.get(parameter.name, Any), Field(alias=parameter.name)]  # type: ignore[valid-type]
        default = ... if parameter.default is parameter.empty else parameter.default
        # The prefix keeps parameters such as `json` and `copy` clear of pydantic's own names.
        fields[f"argument_{parameter.name}"] = (hint, default)
    return create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)


@cache
def _caller(module: ModuleType, name: str) -> ToolFunction:
    function = _targets(module)[name]
    if _is_langchain(function):
        if not _takes_state(_wrapped(function)):
            return partial(_invoke, function)
        # LangChain would validate the state into a copy, and the tool's changes would be lost.
        function = _wrapped(function)
    model = _arguments_model(function)
    takes_state = _takes_state(function)
    field_defaults = {p.name for p in _parameters(function) if isinstance(p.default, FieldInfo)}

    def call(state: dict[str, Any], arguments: dict[str, Any]) -> Any:
        try:
            # Copied, so that neither the tool nor the state can alter the recorded call.
            converted = model.model_validate(copy.deepcopy(arguments))
        except ValidationError as error:
            details = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise ValueError("; ".join(details)) from None
        names = (*arguments, *field_defaults)
        keywords = {name: getattr(converted, f"argument_{name}") for name in names}
        return _finish(function(state, **keywords) if takes_state else function(**keywords))

    return call


def _invoke(tool: Any, state: dict[str, Any], arguments: dict[str, Any]) -> Any:
    only_async = getattr(tool, "coroutine", None) and not getattr(tool, "func", None)
    return _finish((tool.ainvoke if only_async else tool.invoke)(copy.deepcopy(arguments)))


def _finish(result: Any) -> Any:
    return _wait(result) if inspect.isawaitable(result) else result


def _wait(awaitable: Awaitable[Any]) -> Any:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def outcome() -> Any:
        return await awaitable

    # On a thread of its own, since the caller's may be running an event loop already.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, outcome()).result()
