"""Which parameters of a tool the harness fills in, so that the model never sees them."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import PydanticUserError, TypeAdapter

from sweepbench.system import imports

InjectionSource = Literal["state", "call_id", "config", "store", "runtime"]


@dataclass(frozen=True)
class Injection:
    """Where one parameter's value comes from."""

    source: InjectionSource
    # The parameter's type, without its markers.
    kind: Any = Any
    # For a part of the state, its key.
    key: str | None = None
    has_default: bool = False


WHOLE_STATE = Injection("state")


def injections_of(function: Callable[..., Any], *, by_name: bool = True) -> dict[str, Injection]:
    """The parameters that LangChain's markers claim and, if `by_name`, a leading `state`."""
    parameters = list(inspect.signature(function).parameters.values())
    found = {}
    for parameter in parameters:
        hint, has_default = hint_of(function, parameter), parameter.default is not parameter.empty
        if injection := marked_injection(parameter.name, hint, has_default=has_default):
            found[parameter.name] = injection
    has_state = any(one.source == "state" and one.key is None for one in found.values())
    if by_name and not has_state and starts_with_state(function) and "state" not in found:
        hint, default = hint_of(function, parameters[0]), parameters[0].default
        if _can_be_state(hint) and not isinstance(default, str | int | Enum):
            found["state"] = WHOLE_STATE
    return found


def starts_with_state(function: Callable[..., Any]) -> bool:
    return next(iter(inspect.signature(function).parameters), None) == "state"


def hint_of(function: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    """Any, if the parameter has no annotation or one that only type checkers can resolve."""
    if parameter.annotation is parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={parameter.name: parameter.annotation})
    namespace = getattr(inspect.unwrap(function), "__globals__", {})
    try:
        return get_type_hints(holder, namespace, include_extras=True)[parameter.name]
    except Exception:  # Evaluating an annotation may raise anything.
        return Any


def marked_injection(name: str, hint: Any, *, has_default: bool) -> Injection | None:
    """What LangChain or LangGraph would inject for a parameter of this type."""
    kinds, markers = list(_members(hint)), list(_markers(hint))
    classes = [get_origin(kind) or kind for kind in kinds]
    if not any(map(_is_from_langchain, (*classes, *markers))):
        return None
    # Imported here: it takes most of a second, and few domains need it.
    with imports.lock:
        # A call will need the store. Loading it now keeps that out of the tool's latency.
        import langgraph.store.memory  # noqa: F401
        from langchain_core.runnables import RunnableConfig
        from langchain_core.tools import InjectedToolArg, InjectedToolCallId
        from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime

    if RunnableConfig in classes:
        return Injection("config")
    if any(_is_a(one, ToolRuntime) for one in classes):
        return Injection("runtime", kinds[0])
    for marker in markers:
        if _is_a(marker, InjectedToolCallId):
            return Injection("call_id")
        if _is_a(marker, InjectedStore):
            return Injection("store")
        if _is_a(marker, InjectedState):
            return Injection("state", kinds[0], getattr(marker, "field", None), has_default)
        if _is_a(marker, InjectedToolArg):
            is_whole = name == "state" and _can_be_state(hint)
            return WHOLE_STATE if is_whole else Injection("state", kinds[0], name, has_default)
    return None


def _can_be_state(hint: Any) -> bool:
    """The domain's state is a dict, so a `state` of another JSON type is an ordinary argument."""
    for kind in _members(hint):
        base = get_origin(kind) or kind
        if base in (Any, object) or isinstance(base, TypeVar) or _is_a(base, Mapping):
            return True
        try:
            TypeAdapter(kind)
        except PydanticUserError:
            # No model could send this type, so it is the author's own name for the state.
            return True
    return False


def _members(hint: Any) -> Iterator[Any]:
    """The types that a hint allows, other than None, seen through aliases and markers."""
    if get_origin(hint) is Annotated:
        yield from _members(get_args(hint)[0])
    elif get_origin(hint) in (Union, UnionType):
        for member in get_args(hint):
            yield from _members(member)
    elif meant := getattr(hint, "__supertype__", None) or getattr(hint, "__value__", None):
        yield from _members(meant)
    elif hint is not NoneType:
        yield hint


def _markers(hint: Any) -> Iterator[Any]:
    if get_origin(hint) is Annotated:
        yield from get_args(hint)[1:]
    elif get_origin(hint) in (Union, UnionType):
        for member in get_args(hint):
            yield from _markers(member)


def _class_of(value: Any) -> type:
    """A marker may be written as its class or as an instance."""
    return value if isinstance(value, type) else type(value)


def _is_a(value: Any, kind: type) -> bool:
    return issubclass(_class_of(value), kind)


def _is_from_langchain(value: Any) -> bool:
    modules = (base.__module__ for base in _class_of(value).__mro__)
    return any(module.startswith(("langchain", "langgraph")) for module in modules)
