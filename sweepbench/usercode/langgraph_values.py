"""Stands in for the graph that a LangGraph tool expects, with the domain's state as its state.

Everything that a tool is given comes from that state, and everything that it changes goes back
into it. So a task can set it, and a check can read it.

The imports inside functions load nothing and need no lock: `injection.py` loaded those modules
under it when it read the tool's signature, or the tool did when it made its result.
"""

import copy
import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from functools import cached_property
from typing import Any, get_args, get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError

from sweepbench.usercode.injection import Injection

_CONTEXT, _CONFIGURABLE, _STORE = "context", "configurable", "store"


class GraphStandIn:
    """What LangGraph would do before and after one tool call."""

    def __init__(
        self,
        injections: Mapping[str, Injection],
        state: dict[str, Any],
        call: tuple[str, dict[str, Any]],
    ) -> None:
        self._injections = injections
        self._state = state
        self._call = call
        self._store: Any = None

    def values(self) -> dict[str, Any]:
        """By parameter. A parameter that the state has no key for keeps its default."""
        return {
            name: self._value(injection)
            for name, injection in self._injections.items()
            if injection.key is None or injection.key in self._state
        }

    @property
    def config(self) -> dict[str, Any]:
        given = self._state.get(_CONFIGURABLE)
        return {_CONFIGURABLE: {"thread_id": "run", **(given if isinstance(given, dict) else {})}}

    def finish(self, result: Any) -> Any:
        """Apply a Command's update, and return what the model is to be told."""
        self._save_store()
        parts = result if isinstance(result, list) else [result]
        if not parts or not all(map(_is_graph_output, parts)):
            return result
        messages = [message for part in parts for message in self._apply(part)]
        answers = [message for message in messages if message.type == "tool"]
        if not answers:
            return "Done."
        # A handoff passes on the whole history, in which this call's answer comes last.
        if answers[-1].status == "error":
            raise ValueError(str(answers[-1].text).removeprefix("Error: "))
        return str(answers[-1].text) or answers[-1].content

    def _value(self, injection: Injection) -> Any:
        match injection.source:
            case "state":
                part = self._state if injection.key is None else self._state[injection.key]
                return _as_declared(injection.kind, part)
            case "call_id":
                return self._call_id
            case "config":
                return self.config
            case "store":
                return self._open_store()
            case "runtime":
                return self._runtime(injection)

    @cached_property
    def _call_id(self) -> str:
        # A random id could reach a result, and a second attempt could then not replay the journal.
        text = json.dumps([self._call, self._state], skipkeys=True, default=lambda _: None)
        return f"call_{hashlib.sha256(text.encode()).hexdigest()[:24]}"

    def _runtime(self, injection: Injection) -> Any:
        from langgraph.prebuilt import ToolRuntime

        context_kind, state_kind = _runtime_kinds(injection)
        context = _as_declared(context_kind, self._state.get(_CONTEXT, {}))
        parts = {
            "state": _as_declared(state_kind, self._state),
            "context": _Context(context) if isinstance(context, dict) else context,
            "config": self.config,
            "stream_writer": lambda chunk: None,
            "tool_call_id": self._call_id,
            "store": self._open_store(),
        }
        return ToolRuntime(**parts)

    def _open_store(self) -> Any:
        from langgraph.store.memory import InMemoryStore

        if self._store is None:
            self._store = InMemoryStore()
            for namespace, items in _store_items(self._state).items():
                for key, value in items.items():
                    # LangGraph allows no dot within a namespace's labels.
                    self._store.put(tuple(namespace.split(".")), key, copy.deepcopy(value))
        return self._store

    def _save_store(self) -> None:
        if self._store is not None:
            saved: dict[str, dict[str, Any]] = {}
            for item in self._store.search((), limit=sys.maxsize):
                saved.setdefault(".".join(item.namespace), {})[item.key] = item.value
            if saved != _store_items(self._state):
                self._state[_STORE] = saved

    def _apply(self, output: Any) -> list[Any]:
        """The messages of a Command or a ToolMessage. A Command's other keys go into the state."""
        from langchain_core.messages import BaseMessage, convert_to_messages

        if isinstance(output, BaseMessage):
            return [output]
        update = output.update or {}
        update = dict(vars(update) if is_dataclass(update) else update)
        messages, reducers = update.pop("messages", []), dict(self._reducers())
        for key, value in update.items():
            merges = key in reducers and key in self._state
            self._state[key] = reducers[key](self._state[key], value) if merges else value
        return convert_to_messages(messages if isinstance(messages, list) else [messages])

    def _reducers(self) -> Iterator[tuple[str, Any]]:
        """Such as `operator.add` in `Annotated[list, operator.add]`, if the tool names the type."""
        for one in self._injections.values():
            kind = _runtime_kinds(one)[1] if one.source == "runtime" else one.kind
            if one.key is None and isinstance(kind, type):
                for key, hint in get_type_hints(kind, include_extras=True).items():
                    markers = getattr(hint, "__metadata__", ())
                    if markers and callable(markers[-1]):
                        yield key, markers[-1]


def injection_problem(name: str, injection: Injection, state: Mapping[str, Any]) -> str | None:
    """Why the domain's starting state cannot supply a parameter, with the fix."""
    if injection.key is not None and injection.key not in state:
        what = f"nothing supplies its injected parameter {name}."
        fix = f"Add `{injection.key}` under state in domain.yaml, or give it a default."
        return None if injection.has_default else f"{what} {fix}"
    try:
        GraphStandIn({name: injection}, dict(state), (name, {})).values()
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or error.title
        fix = "Set it under state in domain.yaml, and a runtime's context under state.context."
        return f"the state does not fit its parameter {name} ({where}: {first['msg']}). {fix}"
    return None


class _Context(dict[str, Any]):
    """A context whose type is not declared may be read by key or by attribute."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def _store_items(state: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Empty if the domain uses the key for something else, such as a shop's name."""
    held = state.get(_STORE)
    groups = held.values() if isinstance(held, dict) else [None]
    fits = all(isinstance(g, dict) and all(isinstance(v, dict) for v in g.values()) for g in groups)
    return state[_STORE] if fits else {}


def _runtime_kinds(injection: Injection) -> tuple[Any, Any]:
    """The two types in `ToolRuntime[Context, State]`."""
    context, state, *_ = (*get_args(injection.kind), Any, Any)
    return context, state


def _as_declared(kind: Any, value: Any) -> Any:
    """A model or a dataclass is built from the value. Anything else gets the value itself."""
    is_record = isinstance(kind, type) and (is_dataclass(kind) or issubclass(kind, BaseModel))
    return TypeAdapter(kind).validate_python(value) if is_record and value is not None else value


def _is_graph_output(value: Any) -> bool:
    return isinstance(value, class_if_imported("langchain_core.messages.tool", "ToolOutputMixin"))


def class_if_imported(module: str, name: str) -> tuple[type, ...]:
    """For `isinstance`, without the slow import: a class not yet defined can have no instance.

    Another thread may be halfway through the import, so the module alone proves nothing.
    """
    found = getattr(sys.modules.get(module), name, None)
    return (found,) if found else ()
