"""Keeps a real model from being paid for runs that only a simulated judge or user would meet."""

from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.reuse import find_sweep
from sweepbench.options import Overrides
from sweepbench.scheduler.planning.plan import Plan, refuse
from sweepbench.spec.model import OWN_MODEL
from sweepbench.spec.roles import ROLES
from sweepbench.spec.sweep import SweepSpec


def refuse_simulated_roles(db: Database, plan: Plan, overrides: Overrides) -> None:
    """A role that an option names is a choice. A model that has met the role may go on."""
    spec = plan.study.spec
    sweep_id = find_sweep(db, spec.name)
    stored = sweeps.load(db, sweep_id) if sweep_id else None
    mistakes = []
    for role in ROLES:
        model, real = plan.roles.get(role), _real_models_called(spec)
        if model and stored and role.name in stored.roles:
            # It may have adopted a real judge since.
            model = stored.models[stored.roles[role.name]]
            real = [name for name in real if name not in _real_models_called(stored.spec)]
        if real and model and model.simulated and not getattr(overrides, role.spec_key):
            flag = f"--{role.spec_key.replace('_', '-')}"
            what = (
                f"these tasks need a {role.noun}, and {model.name} is simulated, so the results of "
                f"{real[0]} would mean nothing. Add `{flag} provider/model"
                f"{' --fresh' if stored else ''}`. To keep it all the same, add "
                f"`{flag} {model.name}`."
            )
            mistakes.append((role.spec_key, what))
    refuse(plan.study, mistakes)


def _real_models_called(spec: SweepSpec) -> list[str]:
    return [
        model.name
        for agent in spec.agents
        if agent.calls_model
        for model in ([OWN_MODEL] if agent.own_model else spec.models)
        if not model.simulated
    ]
