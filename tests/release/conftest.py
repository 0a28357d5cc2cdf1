"""One database of release 1's, migrated, and one fleet on it, shared by all these tests."""

import pytest

from sweepbench.settings import Servers
from tests.release import recording, script
from tests.release.user import User
from tests.support.provider import Provider


@pytest.fixture(scope="package")
def _user_before_migration(session_servers, tmp_path_factory):
    with (
        session_servers.fresh_database(migrated=False) as database_url,
        session_servers.fresh_redis() as redis_url,
        Provider(script.answer) as provider,
    ):
        recording.restore_database(database_url, provider.url)
        folder = tmp_path_factory.mktemp("release") / "project"
        yield User(folder, Servers(database_url, redis_url), provider)


@pytest.fixture(scope="package")
def rows_around_migration(_user_before_migration):
    """Each view's rows before and after. The dump brings release 1's own views with it."""
    user = _user_before_migration
    before = _released_rows(user)
    user.cli("migrate")
    return before, _released_rows(user)


@pytest.fixture(scope="package")
def user(_user_before_migration, rows_around_migration, tmp_path_factory):
    with _user_before_migration.running_a_fleet(tmp_path_factory.mktemp("fleet")):
        yield _user_before_migration


@pytest.fixture
def fleet(user):
    """Asking for this adds the fleet's logs to a failure's report."""
    return user.fleet


def _released_rows(user):
    rows = {}
    for view, columns in recording.read("views.json").items():
        # A sum of floats depends on the order of its rows, so only a real's digits are compared.
        listed = ", ".join(
            f'"{name}"::real' if kind == "double precision" else f'"{name}"'
            for name, kind in columns
        )
        rows[view] = sorted(user.query(f"SELECT {listed} FROM public.{view}"), key=repr)
    return rows
