"""A domain with `mcp`: a server that is started for this run alone, or one that all runs share."""

import os
import subprocess
import tempfile
import time
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO, TypeVar

from sweepbench.db.storable import storable
from sweepbench.diagnostics import listing
from sweepbench.environments.in_process import InProcessEnvironment
from sweepbench.environments.protocol import EnvironmentConfig, State, ToolResult
from sweepbench.errors import ToolUnavailable
from sweepbench.loading.domains.mcp_folder import contents_in, texts_in, texts_of, write_folder
from sweepbench.mcp import server
from sweepbench.mcp.client import McpClient, Transport, over_http
from sweepbench.mcp.pipes import over_pipes
from sweepbench.sandbox.workspace import Workspace
from sweepbench.settings import SandboxSettings
from sweepbench.spec.domain import McpSettings, Tool
from sweepbench.system import scratch, waiting
from sweepbench.system.processes import supervised
from sweepbench.usercode.own_time import Allowance

T = TypeVar("T")


class McpEnvironment(InProcessEnvironment):
    _session: McpClient

    def __init__(self, config: EnvironmentConfig) -> None:
        super().__init__(config)
        self._stack = ExitStack()
        self._log: IO[bytes] | None = None
        self._pid: int | None = None

    def open(self) -> None:
        settings = self.domain.mcp
        assert settings is not None
        if settings.command:
            self.folder = self._make_folder()
        self._stack.callback(super().close)
        super().open()
        try:
            transport = self._start(settings) if settings.command else over_http(settings)
        except ToolUnavailable as error:
            raise self._unavailable(str(error)) from None
        self._session = self._stack.enter_context(closing(McpClient(transport)))
        self._require_same(self._await(self._session.tools, server.SECONDS_TO_START))
        marked = self._session.pages.repeatable
        self.repeatable = frozenset(t.name for t in self.domain.tools if t.served_as in marked)

    def call(self, tool: Tool, arguments: State) -> ToolResult:
        if tool.served_as is None:
            return super().call(tool, arguments)
        started = time.monotonic()
        with ExitStack() as stack:
            if self.domain.is_shared:
                # A stopped job waits for the result, so that its next attempt need not call again.
                stack.enter_context(waiting.interruptible(lambda: None))
            reply = self._session.call(tool.served_as, storable(arguments))
            text, failed = self._await(reply, self.config.tool_timeout_seconds)
        return ToolResult(text, failed, (time.monotonic() - started) * 1e3)

    def end_state(self) -> State:
        state = super().end_state()
        if self.folder and self.domain.workspace:
            state[self.domain.workspace] = texts_in(self.folder)
        return state

    def workspace(self) -> Workspace:
        if self.folder is None:
            return Workspace(self.domain.workspace_binaries)
        contents = contents_in(self.folder, SandboxSettings.from_environment().workspace_mb << 20)
        texts = texts_in(self.folder)
        return Workspace({name: each for name, each in contents.items() if name not in texts})

    def close(self) -> None:
        try:
            self._stack.close()
        finally:
            self.folder = None

    def _make_folder(self) -> Path:
        folder = scratch.new_folder("mcp")
        # This keeps the folder from before `setup` until after `teardown`, and no longer.
        keeper = supervised(["true"], {"PATH": os.defpath}, folder=folder)
        self._stack.enter_context(keeper)
        write_folder(self.domain.server_folder, folder)
        if key := self.domain.workspace:
            stored = texts_of(self.domain.server_folder)
            for name, text in self.config.start_state[key].items():
                if text != stored.get(name):
                    if not (path := folder / name).resolve().is_relative_to(folder):
                        raise self._unavailable(f"the file {name!r} lies outside its folder.")
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(str(text).encode(errors="replace"))
        return folder

    def _start(self, settings: McpSettings) -> Transport:
        command, environment = server.command_of(settings), server.environment_of(settings)
        self._log = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        temporary = scratch.new_folder("mcp")
        process = self._stack.enter_context(
            supervised(
                command,
                {"TMPDIR": str(temporary)} | environment,
                folder=temporary,
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stderr=self._log,
            )
        )
        self._stack.callback(process.ask_to_exit, server.SECONDS_TO_STOP)
        self._pid = process.pid
        assert process.stdin is not None
        assert process.stdout is not None
        return over_pipes(process.stdin, process.stdout)

    def _await(self, future: Future[T], seconds: float) -> T:
        allowance = Allowance(seconds)
        allowance.start_from_now(self._session.thread.native_id or 0, self._pid)
        waiting.wait_for(lambda most: wait([future], most).done or allowance.seconds_left() <= 0)
        if not future.done():
            raise self._unavailable(f"it did not answer within {seconds:g} seconds.")
        try:
            return future.result()
        except ToolUnavailable as error:
            raise self._unavailable(str(error)) from None

    def _require_same(self, listed: list[Tool]) -> None:
        if differing := server.changed_tools(self.domain.server_listing, listed):
            raise self._unavailable(
                f"its tools are not those that it listed at submit ({listing(differing)}). "
                "Bring back that version and run `sweepbench retry`, or start anew with --fresh."
            )

    def _unavailable(self, why: str) -> ToolUnavailable:
        name, said = self.domain.name, server.stderr_excerpt(self._log)
        return ToolUnavailable(f"The MCP server of the domain {name} failed: {why}{said}")
