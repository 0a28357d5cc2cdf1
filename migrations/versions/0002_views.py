"""The public views, and the private parts that they are built from."""

from pathlib import Path

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for part in ("parts", "row_views", "summary_views", "comments"):
        _run(part)


def downgrade() -> None:
    _run("downgrade")


def _run(part: str) -> None:
    script = (Path(__file__).parents[1] / "sql" / f"0002_{part}.sql").read_text(encoding="utf-8")
    op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})
