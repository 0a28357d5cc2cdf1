"""Opens the gateway to one run, and tells its agent where to find it."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sweepbench.agents.gateway.served_run import ServedRun
from sweepbench.agents.own.relay import Relay
from sweepbench.episode.episode import Episode
from sweepbench.system import imports

if TYPE_CHECKING:
    from sweepbench.agents.gateway.server import GatewayServer

# Each client has its own names for these, and prefers a different one.
_OPENAI_ADDRESSES = ("OPENAI_BASE_URL", "OPENAI_API_BASE", "BASE_URL")
_ANTHROPIC_ADDRESSES = ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE")
_GEMINI_ADDRESSES = ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE")
_KEYS: tuple[str, ...] = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_KEYS += ("GEMINI_API_KEY", "GOOGLE_API_KEY")


@dataclass(frozen=True)
class Access:
    """One run's way in. The three addresses hold the token, so they work with any API key."""

    server: "GatewayServer"
    token: str = field(repr=False)
    run: ServedRun

    @property
    def origin(self) -> str:
        return self.server.origin

    @property
    def anthropic_url(self) -> str:
        return f"{self.origin}/runs/{self.token}"

    @property
    def openai_url(self) -> str:
        return f"{self.anthropic_url}/v1"

    @property
    def mcp_url(self) -> str:
        return f"{self.anthropic_url}/mcp"

    @property
    def variables(self) -> dict[str, str]:
        """The environment in which an unchanged program finds the gateway."""
        return (
            dict.fromkeys(_OPENAI_ADDRESSES, f"{self.origin}/v1")
            | dict.fromkeys(_ANTHROPIC_ADDRESSES, self.origin)
            # With the token, since an agent may keep GOOGLE_API_KEY for another of Google's APIs.
            | dict.fromkeys(_GEMINI_ADDRESSES, self.anthropic_url)
            # Otherwise a .env file could send Google's client to Vertex, past the gateway.
            | {"GOOGLE_GENAI_USE_VERTEXAI": "false"}
            | dict.fromkeys(_KEYS, self.token)
            | dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost")
            | {"SWEEPBENCH_MCP_URL": self.mcp_url}
        )

    @property
    def relay(self) -> Relay:
        return self.run.relay


@contextmanager
def open_gateway(episode: Episode) -> Iterator[Access]:
    """When the block ends the token dies, and the calls in flight are awaited and recorded."""
    # The server's libraries are slow to load, and most workers never need them. The clock leaves
    # that wait out of the agent's latency.
    with episode.clock.timing():
        with imports.lock:
            from sweepbench.agents.gateway.server import shared_server

        server = shared_server()
    token = f"sweepbench-{secrets.token_hex(24)}"
    with closing(ServedRun(episode)) as run:
        server.runs[token] = run
        try:
            yield Access(server, token, run)
        finally:
            del server.runs[token]
