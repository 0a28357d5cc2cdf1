"""What a plan must know of providers: which protocol a sweep keeps, and which tools they refuse."""

from collections.abc import Iterable, Iterator
from typing import Any

from sweepbench.agents.first_request import uses_native_tools
from sweepbench.db.models import identity
from sweepbench.errors import Problem
from sweepbench.protocols.common.tool_schemas import refusals
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.providers import PRESETS
from sweepbench.spec.sweep import SweepSpec


def keep_stored_protocols(
    stored: Iterable[ModelSpec], spec: SweepSpec
) -> tuple[SweepSpec, list[str]]:
    """The spec with each model on the protocol that the sweep began with, and a notice for each.

    A preset's own protocol is only a default, so it is no change of the user's.
    """
    known = set(map(identity, stored))
    notices: dict[str, str] = {}

    def kept(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(kept, value))
        if not isinstance(value, ModelSpec) or identity(value) in known:
            return value
        if identity(earlier := _on_chat(value)) not in known:
            return value
        notices[value.name] = (
            f"{value.name} stays on the OpenAI-compatible layer, with which the sweep began. "
            f"--fresh starts one with `api: {value.api}`."
        )
        return earlier

    changed = {name: new for name, old in spec if (new := kept(old)) != old}
    return spec.model_copy(update=changed), list(notices.values())


def _on_chat(model: ModelSpec) -> ModelSpec:
    """The model as it was read before its preset had a protocol of its own."""
    if model.provider is None or "api" in model.model_fields_set:
        return model
    is_presets = model.base_url == model.preset.base_url
    base_url = PRESETS[model.provider].base_url if is_presets else model.base_url
    return model.model_copy(update={"api": "chat", "base_url": base_url})


def schema_problems(
    where: str, model: ModelSpec, offered: Iterable[tuple[AgentSpec, DomainSet]]
) -> Iterator[Problem]:
    """Each tool that an agent would send, and that the model's provider would refuse."""
    if model.preset.schema_dialect is None:
        return
    sent = {
        (domain.name, name): tool
        for agent, domain_set in offered
        if uses_native_tools(agent)
        for name, (domain, tool) in domain_set.tools.items()
        if agent.tools is None or name in agent.tools or name == domain.reply_tool
    }
    for (domain_name, name), tool in sent.items():
        for why in refusals(model, tool.definition()["function"]):
            what = f"the tool {name} of the domain {domain_name} would fail every request to"
            yield Problem(where, f"{what} {model.name} that offers it. {why}")
