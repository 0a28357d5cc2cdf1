"""What stored sweeps tell a plan: how fast its models answered, and what it would pay for again."""

from sqlalchemy.exc import DBAPIError

from sweepbench.agents.provenance import replay_notices
from sweepbench.db.models import seconds_per_call
from sweepbench.db.reuse import find_sweep
from sweepbench.errors import SweepbenchError
from sweepbench.local.connect import connect, has_database
from sweepbench.scheduler.planning.plan import Plan


def latencies_and_notices(plan: Plan) -> tuple[dict[str, float], list[str]]:
    """Latencies are seconds a call, by the model's name. Both are empty without a database."""
    real = [m for m in (*plan.study.spec.models, *plan.roles.values()) if not m.simulated]
    try:
        if not (real and has_database()):
            return {}, []
        with connect() as connected:
            found = {model.name: seconds_per_call(connected.db, model) for model in real}
            sweep_id = find_sweep(connected.db, plan.study.spec.name)
            notices = replay_notices(connected.db, sweep_id) if sweep_id else []
    except (DBAPIError, SweepbenchError):
        return {}, []
    return {name: seconds for name, seconds in found.items() if seconds is not None}, notices
