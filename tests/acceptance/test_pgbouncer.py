"""A whole fleet, and its commands, behind PgBouncer in transaction mode."""

import pytest

from sweepbench.cli.running import status
from sweepbench.settings import Servers
from tests.support.fleet import SHORT_TIMINGS, Fleet
from tests.support.local import wait_for_text
from tests.support.pgbouncer import pgbouncer
from tests.support.trial import new_trial, staff  # noqa: F401


@pytest.fixture
def fleet(servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    with (
        pgbouncer(servers.database_url, folder) as url,
        Fleet(Servers(url, servers.redis_url), folder, SHORT_TIMINGS) as fleet,
    ):
        staff(fleet)
        yield fleet


def test_a_sweep_is_whole_and_only_one_scheduler_acts(trial, fleet):
    [first] = fleet.schedulers
    wait_for_text(first, "the active one")
    second = fleet.start_scheduler()
    hold = trial.start_and_hold(4, tasks=80)
    wait_for_text(second, "stands by")
    assert not trial.says_why_it_waits("no schedulers")
    assert "the active one" not in second.log

    first.kill()
    hold.release()
    trial.assert_whole()
    assert "the active one" in second.log
    assert "80 passed" in trial.command(status)
    # The scheduler's own settings must not have passed to a session that stores paid replies.
    settings = "SELECT current_setting('enable_seqscan'), current_setting('enable_bitmapscan')"
    assert {tuple(fleet.db.run(settings)[0]) for _ in range(20)} == {("on", "on")}
