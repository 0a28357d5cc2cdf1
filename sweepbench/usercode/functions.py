"""The tools in a domain's tools.py: their schemas, and how to call them with JSON arguments."""

import asyncio
import copy
import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from sweepbench.json_schema.tool_schema import compact_schema, current_schema, schema_problems
from sweepbench.spec.domain import Code, Domain, Tool
from sweepbench.usercode.code import CodeError, load_module
from sweepbench.usercode.docstrings import read_docstring
from sweepbench.usercode.injection import (
    WHOLE_STATE,
    Injection,
    injections_of,
    marked_injection,
    starts_with_state,
)
from sweepbench.usercode.langgraph_values import GraphStandIn, class_if_imported, injection_problem

# Takes the domain's state and the call's arguments.
ToolFunction = Callable[[dict[str, Any], dict[str, Any]], Any]

# LangChain passes these to a tool's function itself.
_FROM_LANGCHAIN = ("callbacks", "run_manager")
# These functions of LangGraph's raise an error anywhere but in a running graph.
_NEED_A_GRAPH = ("interrupt", "get_store", "get_runtime", "get_stream_writer")


def find_tools(code: Code, state: Mapping[str, Any]) -> Iterator[tuple[int | None, Tool | str]]:
    """Each public function's line, with its tool or with why it cannot be one.

    `state` is the domain's starting state, from which injected parameters are filled.
    """
    for name, target in _targets(load_module(code)).items():
        function = inspect.unwrap(target) if inspect.isfunction(target) else _wrapped(target)
        line = function.__code__.co_firstlineno if inspect.isfunction(function) else None
        try:
            tool = _describe(name, target)
            problem = next(_why_uncallable(target, tool, state), None)
        except Exception as error:  # Evaluating an annotation may raise anything.
            cause = str(error).split("\n")[0].split(". ")[0].rstrip(".")
            fix = "Use named parameters of JSON-like types; start a helper's name with _."
            problem = f"{cause}. {fix}"
        yield line, f"{name} cannot be a tool: {problem}" if problem else tool


def tool_function(domain: Domain, name: str) -> ToolFunction:
    """A function of (state, arguments) that runs one of the domain's tools."""
    tool = next((tool for tool in domain.tools if tool.name == name), None)
    if tool is None:
        raise CodeError(f"the domain {domain.name} has no tool {name!r}.")
    if tool.in_code and domain.code:
        return _caller(load_module(domain.code), name, tuple(tool.parameters["properties"]))
    return lambda state, arguments: copy.deepcopy(tool.returns)


@cache
def _targets(module: ModuleType) -> dict[str, Any]:
    """Public functions defined in the module, and its LangChain tools, by tool name."""
    base_tool = class_if_imported("langchain_core.tools.base", "BaseTool")
    public = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    tools = [v for v in public.values() if isinstance(v, base_tool)]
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


def _function_of(target: Any) -> Any:
    """The user's own function, which a subclass of LangChain's BaseTool has as `_run`."""
    return (_wrapped(target) or target._run) if _is_langchain(target) else target


def _injections(target: Any) -> dict[str, Injection]:
    is_subclass = _is_langchain(target) and not _wrapped(target)
    found = injections_of(_function_of(target), by_name=not is_subclass)
    # A LangChain tool may carry its markers in `args_schema` instead.
    for name, field in getattr(getattr(target, "args_schema", None), "model_fields", {}).items():
        hint, has_default = field.rebuild_annotation(), not field.is_required()
        if injection := marked_injection(name, hint, has_default=has_default):
            found[name] = injection
    return found


def _describe(name: str, target: Any) -> Tool:
    hidden = tuple(_injections(target))
    if _is_langchain(target):
        description, notes = read_docstring(target.description)
        schema = target.tool_call_schema
        if not isinstance(schema, dict):
            # The second is pydantic 1's name.
            schema = (getattr(schema, "model_json_schema", None) or schema.schema)()
        if not target.args_schema:
            required = [key for key, part in target.args.items() if "default" not in part]
            schema = schema | {"properties": target.args, "required": required}
    else:
        description, notes = read_docstring(target.__doc__ or "")
        schema = _arguments_model(target, hidden).model_json_schema()
    parameters = compact_schema(current_schema(schema), notes, without=hidden)
    return Tool(name=name, description=description, parameters=parameters, in_code=True)


def _why_uncallable(target: Any, tool: Tool, state: Mapping[str, Any]) -> Iterator[str]:
    """Faults that would fail a call however well the model made it."""
    function, injections = inspect.unwrap(_function_of(target)), _injections(target)
    for name, injection in injections.items():
        if problem := injection_problem(name, injection, state):
            yield problem
    if inspect.isasyncgenfunction(function):
        yield "it yields its result in parts. Return it whole."
    for name in function.__code__.co_names if inspect.isfunction(function) else ():
        used = function.__globals__.get(name)
        if name in _NEED_A_GRAPH and getattr(used, "__module__", "").startswith("langgraph"):
            yield f"it calls {name}, which needs a running graph. Remove that, or use ToolRuntime."
    # LangChain's single-input Tool passes its one argument by position, under any name.
    by_name = _is_langchain(target) and type(target).__name__ != "Tool"
    if by_name and hasattr(target.args_schema, "model_fields"):
        given = {*target.args_schema.model_fields, *injections, *_FROM_LANGCHAIN}
        for parameter in inspect.signature(_function_of(target)).parameters.values():
            is_required = _is_named(parameter) and parameter.default is parameter.empty
            if is_required and parameter.name not in given:
                yield f"its args_schema lacks the parameter {parameter.name}. Add it there."
    # Checking a schema is slow, and one that pydantic derived can be wrong only in a pattern.
    if _is_langchain(target) or '"pattern' in json.dumps(tool.parameters, default=str):
        yield from (f"in its schema, {what}" for _, what in schema_problems(tool.parameters))


def _is_named(parameter: inspect.Parameter) -> bool:
    return parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)


@cache
def _arguments_model(function: Callable[..., Any], hidden: tuple[str, ...]) -> type[BaseModel]:
    parameters = [
        p for p in inspect.signature(function).parameters.values() if p.name not in hidden
    ]
    # Only the arguments' hints are resolved: others may be imported under TYPE_CHECKING alone.
    written = {p.name: p.annotation for p in parameters if p.annotation is not p.empty}
    namespace = inspect.unwrap(function).__globals__
    hints = get_type_hints(SimpleNamespace(__annotations__=written), namespace, include_extras=True)
    fields: dict[str, Any] = {}
    for parameter in parameters:
        if not _is_named(parameter):
            raise TypeError(f"its parameter {parameter.name} is {parameter.kind.description}")
        hint = Annotated[hints.get(parameter.name, Any), Field(alias=parameter.name)]  # type: ignore[valid-type]
        default = ... if parameter.default is parameter.empty else parameter.default
        # The prefix keeps parameters such as `json` and `copy` clear of pydantic's own names.
        fields[f"argument_{parameter.name}"] = (hint, default)
    return create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)


@cache
def _caller(module: ModuleType, name: str, shown: tuple[str, ...]) -> ToolFunction:
    """`shown` names the arguments that the model sees.

    They decide what is injected, since a stored sweep keeps the schemas that it began with.
    """
    target = _targets(module)[name]
    injections = {key: one for key, one in _injections(target).items() if key not in shown}
    if starts_with_state(_function_of(target)) and "state" not in shown:
        injections.setdefault("state", WHOLE_STATE)
    run = (_langchain_runner if _is_langchain(target) else _function_runner)(target, injections)

    def call(state: dict[str, Any], arguments: dict[str, Any]) -> Any:
        graph = GraphStandIn(injections, state, (name, arguments))
        # Copied, so that neither the tool nor the state can alter the recorded call.
        return graph.finish(run(copy.deepcopy(arguments), graph))

    return call


_Runner = Callable[[dict[str, Any], GraphStandIn], Any]


def _function_runner(function: Any, injections: Mapping[str, Injection]) -> _Runner:
    model = _arguments_model(function, tuple(injections))
    parameters = inspect.signature(function).parameters.values()
    field_defaults = {p.name for p in parameters if isinstance(p.default, FieldInfo)}
    # A decorator's wrapper may have another name for its first parameter.
    state_is_first = starts_with_state(function) and "state" in injections

    def run(arguments: dict[str, Any], graph: GraphStandIn) -> Any:
        try:
            converted = model.model_validate(arguments)
        except ValidationError as error:
            raise _summarize(error) from None
        names = (*arguments, *(field_defaults - injections.keys()))
        keywords = {name: getattr(converted, f"argument_{name}") for name in names} | graph.values()
        first = [keywords.pop("state")] if state_is_first and "state" in keywords else []
        return _finish(function(*first, **keywords))

    return run


def _langchain_runner(tool: Any, injections: Mapping[str, Injection]) -> _Runner:
    if injections and isinstance(tool.args_schema, type):
        # LangChain would validate the state into a copy, and the tool's changes would be lost.
        # So in a copy of the tool, the injected fields take any value as it is.
        fields = {"__annotations__": dict.fromkeys(injections, Any), **_defaults(tool, injections)}
        schema = type(tool.args_schema.__name__, (tool.args_schema,), fields)
        tool = tool.model_copy(update={"args_schema": schema})

    def run(arguments: dict[str, Any], graph: GraphStandIn) -> Any:
        arguments |= graph.values()
        try:
            try:
                return _finish(tool.invoke(arguments, graph.config))
            except NotImplementedError:  # That is how a tool says that it is async only.
                return _finish(tool.ainvoke(arguments, graph.config))
        except ValidationError as error:
            # pydantic's own message would show the injected values to the model.
            if injections:
                raise _summarize(error) from None
            raise

    return run


def _defaults(tool: Any, injections: Mapping[str, Injection]) -> dict[str, Any]:
    """The default of each injected parameter that has one."""
    fields = getattr(tool.args_schema, "model_fields", {})
    parameters = inspect.signature(_function_of(tool)).parameters
    return {
        name: fields[name].get_default(call_default_factory=True)
        if name in fields
        else parameters[name].default
        for name, injection in injections.items()
        if injection.has_default
    }


def _summarize(error: ValidationError) -> ValueError:
    details = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
    return ValueError("; ".join(details))


def _finish(result: Any) -> Any:
    """An async tool runs on a thread of its own, since the caller's may have an event loop."""
    if not inspect.isawaitable(result):
        return result

    async def outcome() -> Any:
        return await result

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, outcome()).result()
