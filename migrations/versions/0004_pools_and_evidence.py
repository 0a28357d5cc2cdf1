"""Pools of workers, and the evidence behind each number."""

import hashlib
import json
from pathlib import Path

from alembic import op

revision = "0004"
down_revision = "0003"

# Each part has a script `0004_PART.sql`, and `0004_PART_downgrade.sql` to undo it.
PARTS = [
    "attachments",
    "labels",
    "budgets",
    "cancels",
    "spending",
    "unknowns",
    "faults",
    "left_out",
    "pools",
    "rescoring",
    "search",
    "scores",
    "trials",
    "improve",
]


def upgrade() -> None:
    for part in PARTS:
        _run(f"0004_{part}")
    _link_ablations()


def downgrade() -> None:
    for part in reversed(PARTS):
        _run(f"0004_{part}_downgrade")
        if part == "faults":
            # It has dropped the views that it gave new columns.
            for name in ("0003_views", "0003_summary_views", "0002_comments", "0003_comments"):
                _run(name)
    # The views that read labels return to their earlier definitions.
    for name in ("0003_summary_views", "0003_labels", "0003_comments"):
        _run(name)
    op.execute("DROP VIEW store.ranked_labels, store.cell_runs, store.task_runs")


def _run(name: str) -> None:
    script = (Path(__file__).parents[1] / "sql" / f"{name}.sql").read_text(encoding="utf-8")
    op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})


def _link_ablations() -> None:
    """Which cell an ablation explains was recorded only by the hash at the end of its name."""
    run = op.get_bind().exec_driver_sql
    candidates = run(
        """
        SELECT child.id, child.name, parent.created_at, extract(epoch FROM parent.created_at),
               c.dataset, m.name, c.agent, c.domain_count, c.axes
        FROM store.sweeps child JOIN store.sweeps parent ON parent.name = child.parent
        JOIN store.cells c ON c.sweep_id = parent.id JOIN store.models m ON m.id = c.model_id
        """
    )
    for sweep_id, name, created_at, seconds, *fields, axes in candidates.all():
        key = json.dumps([*fields, json.dumps(axes, sort_keys=True), str(seconds)])
        if name.endswith("-" + hashlib.sha256(key.encode()).hexdigest()[:6]):
            cell = dict(zip(("dataset", "model", "agent", "domain_count"), fields, strict=True))
            run(
                "UPDATE store.sweeps SET parent_created_at = %s, parent_cell = %s WHERE id = %s",
                (created_at, json.dumps(cell | {"axes": axes}), sweep_id),
            )
