"""A protocol's server side, through which the gateway and the simulator answer a client."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sweepbench.protocols.completion import Completion, Usage
from sweepbench.protocols.request import Request, encode
from sweepbench.protocols.source import Declarations, Source

Body = dict[str, Any]
# A server-sent event: its name, if the protocol names them, and its data.
Event = tuple[str | None, Body | str]
# Every reply bears this time, since the real one would differ when the run is replayed.
CREATED_AT = 1_700_000_000


class RequestError(Exception):
    """An error for the client, with a status that no SDK retries."""

    def __init__(self, message: str, *, status: int = 400, code: str = "invalid_request") -> None:
        super().__init__(message)
        self.status, self.code = status, code


class UnsupportedRequest(RequestError):
    """The agent's own provider would have served it. Without that, it is not the same agent."""


def unsupported(what: str, advice: str = "") -> RequestError:
    message = f"sweepbench's gateway cannot pass on {what[:200]}. {advice}"
    return UnsupportedRequest(message.strip(), code="unsupported")


@dataclass(frozen=True)
class Incoming:
    # Its settings are translated, as for a model of another protocol.
    request: Request
    source: Source
    # The model that the client asked for, and the settings that may suit no other model.
    model: str | None
    tuning: Mapping[str, Any]
    # The body without its model, messages, tools, output cap and streaming.
    settings: Body
    # What in the request only a model of the same protocol can be given, in words.
    untranslatable: Sequence[str] = ()


@dataclass(frozen=True)
class Outgoing:
    id: str
    model: str
    completion: Completion
    usage: Usage
    declarations: Declarations = field(default_factory=dict)
    # The provider's own body, if it is in the client's protocol and nothing in it is held back.
    native: Body = field(default_factory=dict)

    @property
    def is_cut_off(self) -> bool:
        return self.completion.ending == "truncation"


class Endpoint(ABC):
    """Serves one run. `body` is always the client's request.

    What it writes may depend only on the request and the `Outgoing`. An agent can quote any of it
    in a later request, which must be the same when the run is replayed.
    """

    # The settings that `read` translates. A dot leads into an object.
    translated: frozenset[str]
    # The settings with which no run could be scored, each with what to do instead.
    refused: Mapping[str, str]

    def check_settings(self, body: Body) -> None:
        for name, advice in self.refused.items():
            # An empty object turns a feature on with its defaults.
            if body.get(name) not in (None, False, "", []):
                raise unsupported(f"`{name}`", advice)

    @abstractmethod
    def read(self, body: Body) -> Incoming:
        """Raises `RequestError` for what is malformed."""

    @abstractmethod
    def write(self, reply: Outgoing, body: Body) -> Body: ...

    @abstractmethod
    def events(self, written: Body, body: Body) -> Iterator[Event]:
        """What `write` returned, as a stream."""

    @staticmethod
    def error(error: RequestError) -> Body:
        """In OpenAI's form, unless the protocol has one of its own."""
        fields = {"message": str(error), "type": "invalid_request_error", "code": error.code}
        return {"error": fields | {"param": None}}


def event(name: str, /, **fields: Any) -> Event:
    return name, {"type": name, **fields}


def event_stream(events: Iterator[Event]) -> bytes:
    lines = []
    for name, data in events:
        lines += [f"event: {name}\n".encode()] if name else []
        lines += [b"data: ", data.encode() if isinstance(data, str) else encode(data), b"\n\n"]
    return b"".join(lines)
