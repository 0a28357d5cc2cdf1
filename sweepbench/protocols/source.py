"""What a client of the gateway sent, beyond what the neutral request says of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sweepbench.spec.providers import Api


@dataclass(frozen=True)
class Declaration:
    """A tool that the client runs."""

    # The object in the client's request that has its name and description.
    written: Mapping[str, Any]
    # The same tool as a function, which is how treatments and other protocols see it.
    function: Mapping[str, Any]
    # Its type in the client's protocol, such as custom or apply_patch.
    kind: str = "function"
    namespace: str | None = None
    # The key of `written` that holds the schema of its arguments.
    schema_field: str = "parameters"


Declarations = Mapping[str, Declaration]


@dataclass(frozen=True)
class Source:
    api: Api
    # The request's list of tools, as it was written.
    tools: Sequence[Mapping[str, Any]] = ()
    # Both are by name. Only a provider can run the hosted ones, so the neutral request lacks them.
    declarations: Declarations = field(default_factory=dict)
    hosted_tools: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # Blocks or items that are no part of the prompt's text, and must stay ahead of it.
    preamble: Sequence[Mapping[str, Any]] = ()
    # The client's name for the output cap, where the protocol has several.
    cap_field: str | None = None
    streams: bool = False
    # Those that choose the protocol's version and features.
    headers: Mapping[str, str] = field(default_factory=dict)
    # The settings that the gateway could not give to this model.
    left_out: frozenset[str] = frozenset()
