"""Runs a domain's `setup` and `teardown`."""

from pathlib import Path

from sweepbench.environments.protocol import EnvironmentConfig, State
from sweepbench.errors import ToolUnavailable
from sweepbench.system import waiting
from sweepbench.usercode.hooks import bound_hook
from sweepbench.usercode.time_limit import within

# Enough to start a container. A spec whose tool_timeout_seconds is longer gets that.
_LEAST_SECONDS = 300


class Hooks:
    def __init__(self, config: EnvironmentConfig) -> None:
        self._config = config
        self._has_begun = False

    def set_up(self, state: State, folder: Path | None = None) -> None:
        self._has_begun = True
        if self._config.runs_setup:
            self._run(self._config.domain.setup, state, folder)

    def tear_down(self, state: State, folder: Path | None = None) -> None:
        """It also follows a `setup` that failed halfway."""
        if self._has_begun:
            self._run(self._config.domain.teardown, state, folder)

    def _run(self, reference: str | None, state: State, folder: Path | None) -> None:
        if reference is None:
            return
        seconds = max(_LEAST_SECONDS, self._config.tool_timeout_seconds)
        try:
            # Hooks finish even in a stopped job, which would otherwise leave behind what they made.
            with waiting.interruptible(lambda: None):
                within(seconds, bound_hook(self._config.domain, reference, state, folder))
        except Exception as error:
            raise ToolUnavailable(f"{reference} raised {error!r}.") from error
