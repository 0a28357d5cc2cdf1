"""Brings a database to this release's schema, or says why the two do not fit."""

import os
import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from psycopg import sql
from sqlalchemy.exc import ProgrammingError
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

from sweepbench.db.connection import Database, Transaction, is_outage, log_outage
from sweepbench.errors import SweepbenchError
from sweepbench.system.bundled import bundled

# Every command checks the schema, so Alembic, which is slow to import, is left until it migrates.
if TYPE_CHECKING:
    from alembic.config import Config

ANALYST_ROLE = "sweepbench_analyst"
ANALYST_PASSWORD = "SWEEPBENCH_ANALYST_PASSWORD"
_VIEW = re.compile(r"^CREATE VIEW public\.(\w+)", re.MULTILINE)
_REFUSED_LOGIN = re.compile("authentication failed|no password|does not exist|pg_hba")
# Otherwise Postgres carries on with a killed command's script, and holds its locks meanwhile.
# A server on Windows refuses the setting.
_WATCH_THE_CLIENT = """
    DO $$ BEGIN
        SET LOCAL client_connection_check_interval = '250ms';
    EXCEPTION WHEN invalid_parameter_value THEN NULL;
    END $$
"""


class SchemaMismatch(SweepbenchError):
    pass


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    return config


def current_revision(db: Database | Transaction) -> str | None:
    if db.run("SELECT to_regclass('public.sweepbench_version')")[0][0] is None:
        return None
    rows = db.run("SELECT version_num FROM public.sweepbench_version")
    return rows[0][0] if rows else None


def require_current(db: Database | Transaction) -> None:
    revision = current_revision(db)
    known = _known_revisions()
    _refuse_newer(revision, known)
    if revision != known[0]:
        found = f"is at schema {revision}" if revision else "has no sweepbench tables"
        raise SchemaMismatch(
            f"The database {found}, and this sweepbench needs schema {known[0]}. "
            "Run `sweepbench migrate`."
        )


def await_current(db: Database) -> None:
    """Like `require_current`, but wait for Postgres to start. A refused login fails at once."""
    retrying = Retrying(
        retry=retry_if_exception(lambda e: is_outage(e) and not _REFUSED_LOGIN.search(str(e))),
        wait=wait_fixed(1),
        stop=stop_after_delay(90),
        before_sleep=log_outage,
        reraise=True,
    )
    retrying(require_current, db)


def migrate(
    db: Database, to: str = "head", *, notify: Callable[[str], None] = lambda _: None
) -> None:
    """Upgrade in one transaction. Safe to run twice, and from two processes at once."""
    from alembic import command

    with db.transaction() as tx:
        tx.run(_WATCH_THE_CLIENT)
        tx.run("SELECT pg_advisory_xact_lock(hashtext('sweepbench migrate'))")
        if (encoding := tx.run("SHOW server_encoding")[0][0]) != "UTF8":
            raise SweepbenchError(
                f"The database's encoding is {encoding}, which cannot hold all that models write. "
                "Create one with: CREATE DATABASE sweepbench ENCODING 'UTF8' TEMPLATE template0"
            )
        revision, known = current_revision(tx), _known_revisions()
        _refuse_newer(revision, known)
        if revision not in (None, known[0]):
            _refuse_live_workers(tx)
            notify(
                f"Migrating the database from schema {revision}. This waits for any transaction "
                "that is open on it. Ctrl-C leaves the database as it was."
            )
        config = alembic_config()
        config.attributes["connection"] = tx.connection
        command.upgrade(config, to)


def provide_analyst_role(db: Database) -> bool:
    """Let the analysts' role read the views. False if this user may not create roles."""
    role = sql.Identifier(ANALYST_ROLE)
    statements = [sql.SQL("GRANT USAGE ON SCHEMA public TO {}").format(role)]
    if not db.run("SELECT FROM pg_roles WHERE rolname = %(role)s", role=ANALYST_ROLE):
        statements.insert(0, sql.SQL("CREATE ROLE {}").format(role))
    if password := os.environ.get(ANALYST_PASSWORD):
        statements.append(sql.SQL("ALTER ROLE {} LOGIN PASSWORD {}").format(role, password))
    # Grant only our own views, since the database may be shared with another application.
    views = db.run(
        "SELECT viewname FROM pg_views WHERE schemaname = 'public' AND viewname = ANY (%(ours)s)",
        ours=_views_of_migrations(),
    )
    statements += [
        sql.SQL("GRANT SELECT ON {} TO {}").format(sql.Identifier("public", view), role)
        for (view,) in views
    ]
    try:
        for statement in statements:
            db.run(statement.as_string().replace("%", "%%"))
    except ProgrammingError as error:
        if getattr(error.orig, "sqlstate", None) != "42501":  # insufficient_privilege
            raise
        return False
    return True


def _views_of_migrations() -> list[str]:
    scripts = (bundled("migrations") / "sql").glob("*.sql")
    return [name for path in scripts for name in _VIEW.findall(path.read_text(encoding="utf-8"))]


@cache
def _known_revisions() -> list[str]:
    """Newest first. Each script's name begins with its revision."""
    scripts = (bundled("migrations") / "versions").glob("[0-9]*.py")
    return sorted((script.name.partition("_")[0] for script in scripts), reverse=True)


def _refuse_newer(revision: str | None, known: list[str]) -> None:
    if revision is not None and revision not in known:
        raise SchemaMismatch(
            f"The database is at schema {revision}, newer than this sweepbench ({known[0]}). "
            "Upgrade it here: run `pip install --upgrade .` in an up-to-date checkout."
        )


def _refuse_live_workers(tx: Transaction) -> None:
    """They could not store their runs in the new tables, and would end them as errors."""
    if live := tx.run("SELECT name FROM store.workers WHERE expires_at > now() ORDER BY name"):
        raise SweepbenchError(
            "The database needs migrating, but workers of the earlier release still use it "
            f"({len(live)}, such as {live[0].name}). Stop them first: with `sweepbench down` on "
            "the local stack, and elsewhere with SIGTERM. One that was killed counts until its "
            "lease runs out."
        )
