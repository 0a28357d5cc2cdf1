"""The protocols in which an agent may speak to the gateway: a wire's job, the other way round."""

from collections.abc import Callable, Iterator
from typing import Protocol

from sweepbench.agents.gateway.dialects.chat import ChatDialect
from sweepbench.agents.gateway.dialects.common import Body, Event, Incoming, Outgoing
from sweepbench.agents.gateway.dialects.messages import MessagesDialect
from sweepbench.agents.gateway.dialects.responses import ResponsesDialect


class Dialect(Protocol):
    """One protocol in one run. `body` is always the agent's request.

    What it writes may depend on nothing but the request and the journal. An agent can quote any of
    it in a later request, and a replay finds that request by its bytes.
    """

    def read(self, body: Body) -> Incoming:
        """Raises `Refusal` for what is malformed, or has no meaning for another provider."""

    def write(self, reply: Outgoing, body: Body) -> Body: ...

    def events(self, written: Body, body: Body) -> Iterator[Event]:
        """What `write` returned, as a stream."""


# By the path that follows /v1.
DIALECTS: dict[str, Callable[[], Dialect]] = {
    "/chat/completions": ChatDialect,
    "/responses": ResponsesDialect,
    "/messages": MessagesDialect,
}
