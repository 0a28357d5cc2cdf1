"""Roles and axes as data, and each result's provenance."""

from pathlib import Path

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _run(
        "0003_tables",
        "0003_views",
        "0003_summary_views",
        "0003_labels",
        "0003_cleanup",
        "0003_comments",
    )
    _run("0003_goals")


def downgrade() -> None:
    # Postgres cannot take a column out of a view, so the old views are made anew.
    op.execute("DROP VIEW public.labels, public.replies")
    _run("0003_goals_downgrade", "0002_downgrade", "0003_downgrade")
    _run("0002_parts", "0002_row_views", "0002_summary_views", "0002_comments")


def _run(*names: str) -> None:
    for name in names:
        script = (Path(__file__).parents[1] / "sql" / f"{name}.sql").read_text(encoding="utf-8")
        op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})
