"""Run by `sweepbench migrate`, which supplies the connection and owns the transaction."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    # Not Alembic's default name, so that the database can be shared with another application.
    version_table="sweepbench_version",
    version_table_schema="public",
)
context.run_migrations()
