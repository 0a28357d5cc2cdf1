"""How long the models of a plan took to answer in earlier sweeps, for its estimate of time."""

from sqlalchemy.exc import DBAPIError

from sweepbench.db.models import seconds_per_call
from sweepbench.errors import SweepbenchError
from sweepbench.local.connect import connect, has_database
from sweepbench.scheduler.planning.plan import Plan


def stored_latencies(plan: Plan) -> dict[str, float]:
    """Seconds a call, by the model's name. Empty without a database, since `plan` needs none."""
    real = [m for m in (*plan.study.spec.models, *plan.roles.values()) if not m.simulated]
    try:
        if not (real and has_database()):
            return {}
        with connect() as connected:
            found = {model.name: seconds_per_call(connected.db, model) for model in real}
    except (DBAPIError, SweepbenchError):
        return {}
    return {name: seconds for name, seconds in found.items() if seconds is not None}
