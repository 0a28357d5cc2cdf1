"""What a client asks the gateway for, going by its path and headers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sweepbench.protocols.completion import parse_body
from sweepbench.protocols.endpoint import Body, RequestError
from sweepbench.spec.providers import Api

Work = Literal["reply", "embed", "count"]

PATHS: dict[str, tuple[Api, Work]] = {
    "/chat/completions": ("chat", "reply"),
    "/responses": ("responses", "reply"),
    "/responses/input_tokens": ("responses", "count"),
    "/messages": ("messages", "reply"),
    "/messages/count_tokens": ("messages", "count"),
    "/embeddings": ("chat", "embed"),
    ":generateContent": ("gemini", "reply"),
    ":streamGenerateContent": ("gemini", "reply"),
    ":countTokens": ("gemini", "count"),
    ":embedContent": ("gemini", "embed"),
    ":batchEmbedContents": ("gemini", "embed"),
}
_GEMINIS = re.compile(r"/models/(?P<model>.+)(?P<method>:\w+)")
# Any other header is about the agent's own account or machine.
_PASSED_HEADERS = ("anthropic-version", "anthropic-beta", "openai-beta")


@dataclass(frozen=True)
class Asked:
    api: Api
    work: Work
    # A key of `PATHS`.
    path: str
    headers: Mapping[str, str] = field(default_factory=dict)
    # Fields that other protocols have in the body, and Gemini's in the address.
    implied: Body = field(default_factory=dict)

    def body(self, content: bytes) -> Body:
        if not isinstance(body := parse_body(content), dict):
            raise RequestError("The request's body must be a JSON object.")
        return body | self.implied


def asked_by(path: str, query: Mapping[str, str], headers: Mapping[str, str]) -> Asked | None:
    implied: Body = {}
    if found := _GEMINIS.fullmatch(path):
        path, implied = found["method"], {"model": found["model"]}
        implied |= {"stream": True} if query.get("alt") == "sse" else {}
    if path not in PATHS:
        return None
    passed = {name: headers[name] for name in _PASSED_HEADERS if name in headers}
    return Asked(*PATHS[path], path, passed, implied)
