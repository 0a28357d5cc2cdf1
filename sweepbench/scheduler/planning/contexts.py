"""Gives each local model its server's real context, so that a plan knows what cannot fit."""

from dataclasses import replace

from sweepbench.llm.faults import Blocked
from sweepbench.llm.local_servers import kind_of, served_context
from sweepbench.llm.transport import route_to
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.study import Study


def with_served_contexts(study: Study) -> Study:
    """A smaller `context_tokens` in the spec stands, as does any if the server does not say."""
    if not any(agent.calls_model and not agent.own_model for agent in study.spec.agents):
        return study
    models = tuple(map(_with_served_context, study.spec.models))
    return replace(study, spec=study.spec.model_copy(update={"models": models}))


def _with_served_context(model: ModelSpec) -> ModelSpec:
    try:
        served = kind_of(model) and served_context(model, route_to(model))
    except Blocked:  # Its key is missing, which the plan reports.
        return model
    if not served:
        return model
    return model.model_copy(update={"context_tokens": min(served, model.context_tokens or served)})
