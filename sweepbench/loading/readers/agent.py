"""Reads an agent, from a kind's name or in full."""

from typing import Any, get_args

from sweepbench.loading.diagnostics import Diagnostics, Place, listing, shown
from sweepbench.loading.readers.fields import check_name, expand_shorthands, read_valid_fields
from sweepbench.spec.agent import SINGLE_LOOP, AgentKind, AgentSpec, OnlyFor
from sweepbench.spec.record import marked

KINDS: tuple[str, ...] = get_args(AgentKind)


def read_agent(value: Any, place: Place, diagnostics: Diagnostics) -> AgentSpec | None:
    if isinstance(value, str) and value not in KINDS:
        fix = f"The kinds are {listing(KINDS)}. Your own is {{name: ..., factory: ...}}."
        diagnostics.unknown(place, f"there is no agent kind {shown(value)}.", value, KINDS, fix)
        return None
    value = expand_shorthands(AgentSpec, value)
    if not isinstance(value, dict):
        diagnostics.problem(place, f"found {shown(value)}. Write a kind's name, or a mapping.")
        return None

    fields = {key: item for key, item in value.items() if item is not None}
    if "factory" in fields:
        fields.setdefault("kind", "custom")
    elif fields.get("name") in KINDS:
        fields.setdefault("kind", fields["name"])
    default_name = str(fields.get("factory") or fields.get("kind", "react"))
    agent = read_valid_fields(AgentSpec, fields, {"name": default_name}, place, diagnostics)
    check_name(agent.name, place / "name", diagnostics)
    if agent.kind == fields.get("kind", "react"):
        _check_options(agent, place, diagnostics)
    return agent


def _check_options(agent: AgentSpec, place: Place, diagnostics: Diagnostics) -> None:
    for option, only_for in marked(AgentSpec, OnlyFor).items():
        kinds = only_for.kinds
        if option in agent.model_fields_set and agent.kind not in kinds:
            what = f"a {agent.kind} agent does not take this option; it is for {listing(kinds)}."
            diagnostics.problem(place / option, f"{what} Remove it, or change the kind.")
    retrieves = agent.retrieve_context or agent.kind not in SINGLE_LOOP
    if "top_k" in agent.model_fields_set and not retrieves:
        what = "this agent retrieves nothing. Add `retrieve_context: true`, or remove top_k."
        diagnostics.problem(place / "top_k", what)
    if agent.kind == "custom" and agent.factory is None:
        diagnostics.problem(
            place, "a custom agent needs a factory, such as `factory: agent.py:build`."
        )
