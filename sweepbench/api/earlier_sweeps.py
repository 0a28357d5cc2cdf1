"""What stored sweeps tell a plan: its models' speed, its agents' size, what it would pay again."""

from sqlalchemy.exc import DBAPIError

from sweepbench.agents.provenance import replay_notices
from sweepbench.db.models import seconds_per_call
from sweepbench.db.reuse import find_sweep
from sweepbench.errors import SweepbenchError
from sweepbench.local.connect import connect, has_database
from sweepbench.scheduler.planning.estimate import Latencies
from sweepbench.scheduler.planning.plan import Plan
from sweepbench.scheduler.planning.sizes import Sizes, measured_sizes


def measured_before(plan: Plan) -> tuple[Latencies, Sizes, list[str]]:
    """The last is a list of notices. All are empty without a database."""
    spec = plan.study.spec
    real = [m for m in (*spec.models, *plan.roles.values()) if not m.simulated]
    try:
        if not ((real or any(agent.is_own for agent in spec.agents)) and has_database()):
            return {}, {}, []
        with connect() as connected:
            db = connected.db
            found = {model.name: seconds_per_call(db, model) for model in real}
            sizes = measured_sizes(db, plan)
            sweep_id = find_sweep(db, spec.name)
            notices = replay_notices(db, sweep_id) if sweep_id else []
    except (DBAPIError, SweepbenchError):
        return {}, {}, []
    return {name: each for name, each in found.items() if each is not None}, sizes, notices
