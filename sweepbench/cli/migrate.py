def migrate() -> None:
    """Bring the database to this release's schema, and provide a read-only role for analysts."""
    from contextlib import closing

    from sweepbench.cli.connect import database
    from sweepbench.db import schema
    from sweepbench.db.connection import Database
    from sweepbench.render.terminal.printing import say
    from sweepbench.settings import configured_servers

    servers = configured_servers()
    with closing(Database(servers.database_url)) if servers else database() as db:
        schema.migrate(db, notify=lambda note: say(note, stderr=True))
        say(f"The database is at schema {schema.current_revision(db)}.")
        if schema.provide_analyst_role(db):
            say(
                f"The role {schema.ANALYST_ROLE} may read the views and nothing else. Grant it to "
                f"your analysts, or set {schema.ANALYST_PASSWORD} and migrate again for a login."
            )
        else:
            say(
                f"This user may not create or change roles. For a read-only role, have an "
                f"administrator run `CREATE ROLE {schema.ANALYST_ROLE}`, then migrate again.",
                stderr=True,
            )
