"""For each release, its database, migrated, and a fleet on it, shared by all these tests.

A test says which release it is about with a parameter or a fixture named `release`.
"""

from contextlib import ExitStack
from functools import cache

import pytest

from sweepbench.settings import Servers
from tests.release import script
from tests.release.user import User
from tests.support.provider import Provider


@pytest.fixture(scope="package")
def _upgrade(session_servers, tmp_path_factory):
    @cache
    def upgrade(release):
        database_url = stack.enter_context(session_servers.fresh_database(migrated=False))
        redis_url = stack.enter_context(session_servers.fresh_redis())
        provider = stack.enter_context(Provider(script.answer))
        release.restore_database(database_url, provider.url)
        folder = tmp_path_factory.mktemp(str(release))
        user = User(folder / "project", Servers(database_url, redis_url), provider)
        views = release.read("views.json")
        before = user.view_rows(views)
        user.cli("migrate")
        after = user.view_rows(views)
        stack.enter_context(user.running_a_fleet(folder / "logs"))
        return user, (before, after)

    with ExitStack() as stack:
        yield upgrade


@pytest.fixture
def user(_upgrade, release):
    return _upgrade(release)[0]


@pytest.fixture
def rows_around_migration(_upgrade, release):
    """Each view's rows before and after. The dump brings the release's own views with it."""
    return _upgrade(release)[1]


@pytest.fixture
def fleet(user):
    """Asking for this adds the fleet's logs to a failure's report."""
    return user.fleet
