"""All our calls into tau2's code: loading a domain, and working one private copy of it."""

import copy
import threading
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from itertools import count
from types import ModuleType, SimpleNamespace
from typing import Any

from sweepbench.environments.protocol import ToolResult
from sweepbench.integrations.tau2.database import Changes, LoadedDatabase
from sweepbench.spec.domain import Code
from sweepbench.spec.tau2 import Tau2Action, Tau2Assertion, Tau2Side
from sweepbench.system import extras
from sweepbench.usercode.code import load_module

# The key of a task's `state` that holds tau2's `initial_state`.
INITIAL_STATE = "initial_state"

_loading = threading.Lock()
_id_numbers: ContextVar[Iterator[int]] = ContextVar("id_numbers")


class LoadedDomain:
    """A domain's modules and databases, which are loaded once in each process."""

    def __init__(self, modules: ModuleType) -> None:
        self.modules = modules
        # tau2's tools store a model's ill-typed arguments, and pydantic would log each time.
        warnings.filterwarnings("ignore", "Pydantic serializer warnings", UserWarning)
        if hasattr(modules.tools, "uuid"):
            modules.tools.uuid = SimpleNamespace(uuid4=_next_id)
        # This one is only read, for its policy and the definitions of its tools.
        self.environment = modules.environment.get_environment()
        self.databases = {
            name: LoadedDatabase(toolkit.db)
            for name, toolkit in _toolkits(self.environment).items()
        }


_load = lru_cache(maxsize=8)(LoadedDomain)


def load_domain(code: Code) -> LoadedDomain:
    extras.TAU2.require()
    with _loading:
        return _load(load_module(code))


class World:
    """The agent's and the user's databases, from the start of one task."""

    def __init__(self, domain: LoadedDomain, initial_state: dict[str, Any] | None) -> None:
        self._domain, self._modules = domain, domain.modules
        self._id_numbers = count()
        start = self._modules.tasks.InitialState.model_validate(initial_state or {})
        whole = start.initialization_data is not None
        copies = {name: db.copy(whole=whole) for name, db in domain.databases.items()}
        self._environment = self._modules.environment.get_environment(**copies)
        with self._repeatable_ids():
            self._environment.set_state(
                start.initialization_data, start.initialization_actions, start.message_history or []
            )

    def call(self, name: str, arguments: dict[str, Any], side: Tau2Side) -> ToolResult:
        """Make a call as a conversation does."""
        # A tool may keep its arguments in the database, and change them there.
        arguments = copy.deepcopy(arguments)
        call = self._modules.message.ToolCall(id="", name=name, arguments=arguments, requestor=side)
        with self._repeatable_ids():
            response = self._environment.get_response(call)
            self._environment.sync_tools()
        return ToolResult(response.content, failed=response.error)

    def make_gold_call(self, action: Tau2Action) -> None:
        """As in tau2, an error is passed over, and the two databases are not synchronised."""
        arguments = copy.deepcopy(action.arguments)
        with self._repeatable_ids(), suppress(Exception):
            self._environment.make_tool_call(action.name, requestor=action.requestor, **arguments)

    def may_write(self, name: str) -> bool:
        """Whether tau2 repeats a call to this tool when it scores a run."""
        for toolkit in _toolkits(self._environment).values():
            if toolkit.has_tool(name):
                # Before version 1.0, tools were not marked and all calls were repeated.
                return not hasattr(toolkit, "tool_mutates_state") or bool(
                    toolkit.tool_mutates_state(name)
                )
        return False

    def holds(self, assertion: Tau2Assertion) -> bool:
        theirs = self._modules.tasks.EnvAssertion(**assertion.model_dump())
        with self._repeatable_ids():
            return bool(self._environment.run_env_assertion(theirs, raise_assertion_error=False))

    def changes(self) -> Changes:
        """How the databases differ from their files."""
        return {
            f"{name}/{path}": text
            for name, toolkit in _toolkits(self._environment).items()
            for path, text in self._domain.databases[name].changes_in(toolkit.db).items()
        }

    @contextmanager
    def _repeatable_ids(self) -> Iterator[None]:
        token = _id_numbers.set(self._id_numbers)
        try:
            yield
        finally:
            _id_numbers.reset(token)


def _next_id() -> uuid.UUID:
    """With a random id in a result, a resumed run would not find its replies in the journal."""
    return uuid.uuid5(uuid.NAMESPACE_OID, str(next(_id_numbers.get())))


def _toolkits(environment: Any) -> dict[str, Any]:
    """Each side's tools, by the argument of `get_environment` that takes their database."""
    found = {"db": environment.tools, "user_db": environment.user_tools}
    return {name: toolkit for name, toolkit in found.items() if toolkit is not None}
