"""Asks a domain's server for its tools while the spec is read. No tool is called."""

import copy
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sweepbench.credentials.keys import redact
from sweepbench.credentials.variables import guard_environment
from sweepbench.errors import ToolUnavailable
from sweepbench.loading.domains.mcp_folder import write_folder
from sweepbench.mcp.server import SECONDS_TO_START, stderr_excerpt
from sweepbench.spec.domain import Domain, Tool
from sweepbench.usercode.hooks import bound_hook


@dataclass(frozen=True)
class ServerOffer:
    tools: list[Tool]
    instructions: str
    # Why each entry that is no tool at all was left out.
    left_out: list[str]


def ask_server(domain: Domain) -> ServerOffer:
    """The server meets what it will in a run: a copy of the folder, after `setup`."""
    from sweepbench.mcp.client import McpClient, over_http, over_stdio

    assert domain.mcp is not None
    guard_environment()
    with ExitStack() as stack:
        folder = log = None
        if domain.mcp.command:
            folder = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="sweepbench-mcp-"))
            )
            write_folder(domain.server_folder, folder)
            log = stack.enter_context(tempfile.TemporaryFile("w+"))
        stack.enter_context(_prepared(domain, folder))
        transport = over_stdio(domain.mcp, folder, log) if folder and log else over_http(domain.mcp)
        session = stack.enter_context(closing(McpClient(transport)))
        try:
            tools = session.tools.result(SECONDS_TO_START)
        except (ToolUnavailable, TimeoutError) as error:
            why = str(error) or f"it did not answer within {SECONDS_TO_START} seconds."
            raise ToolUnavailable(why + stderr_excerpt(log)) from None
        return ServerOffer(tools, redact(session.instructions), session.pages.left_out)


@contextmanager
def _prepared(domain: Domain, folder: Path | None) -> Iterator[None]:
    state: dict[str, Any] = copy.deepcopy(domain.state)

    def run(reference: str | None) -> None:
        try:
            if reference:
                with redirect_stdout(sys.stderr):
                    bound_hook(domain, reference, state, folder)()
        except Exception as error:
            raise ToolUnavailable(redact(f"{reference} raised {error!r}.")) from None

    try:
        run(domain.setup)
        yield
    finally:
        run(domain.teardown)
