"""What every kind of environment provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sweepbench.sandbox.workspace import Workspace
from sweepbench.spec.domain import Domain, Tool
from sweepbench.spec.task import RecordedCall

State = dict[str, Any]


@dataclass(frozen=True)
class EnvironmentConfig:
    """All that an environment is built from."""

    domain: Domain
    # The domain's state with the task's changes. Runs share it, so change only a copy.
    start_state: State
    tool_timeout_seconds: float
    # False where an earlier attempt's `setup` still stands. `start_state` is then what it left.
    runs_setup: bool = True
    recorded_calls: tuple[RecordedCall, ...] = ()


@dataclass(frozen=True)
class ToolResult:
    text: str
    failed: bool = False
    latency_ms: float = 0.0


class Environment(ABC):
    """Runs the tools of one domain for one run. Its methods are never called concurrently.

    A tool's own failure is a `ToolResult`, which the model sees. An exception from `open` or
    `call` means that the harness is at fault: the run stops and is not scored.
    """

    # Where it works, if anywhere. Checks may look there until it closes.
    folder: Path | None = None
    # The tools of a shared server that do no harm if a call is made twice.
    repeatable: frozenset[str] = frozenset()

    def __init__(self, config: EnvironmentConfig) -> None:
        self.config, self.domain = config, config.domain

    @abstractmethod
    def open(self) -> None:
        """Acquire what the tools need. This is called once, just before the first use."""

    @abstractmethod
    def call(self, tool: Tool, arguments: dict[str, Any]) -> ToolResult:
        """Run a tool. The arguments fit its schema, and are the environment's own copy."""

    @abstractmethod
    def end_state(self) -> State:
        """The state that the checks see. It must stay readable after `close`."""

    @abstractmethod
    def close(self) -> None:
        """Release everything. This is called once, even if `open` raised halfway."""

    def workspace(self) -> Workspace | None:
        """If it runs programs: the files that they left, and that its state cannot hold."""
        return None
