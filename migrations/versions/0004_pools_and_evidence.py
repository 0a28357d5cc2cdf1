"""Pools of workers, and the evidence behind each number."""

from pathlib import Path

from alembic import op

revision = "0004"
down_revision = "0003"

# Each part has a script `0004_PART.sql`, and `0004_PART_downgrade.sql` to undo it.
PARTS = [
    "pools",
    "rescoring",
]


def upgrade() -> None:
    for part in PARTS:
        _run(f"0004_{part}")


def downgrade() -> None:
    for part in reversed(PARTS):
        _run(f"0004_{part}_downgrade")


def _run(name: str) -> None:
    script = (Path(__file__).parents[1] / "sql" / f"{name}.sql").read_text(encoding="utf-8")
    op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})
