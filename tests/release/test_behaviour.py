"""A new sweep that uses nothing new gets the results of release 1."""

import pytest

from tests.release.releases import RELEASE_1, RELEASES
from tests.release.user import RERUN_SPECS


@pytest.fixture
def release():
    return RELEASE_1


@pytest.mark.parametrize(
    "spec",
    [pytest.param(s, marks=[pytest.mark.slow] * (s != "judge-by-format")) for s in RERUN_SPECS],
)
def test_each_job_has_the_same_outcome_from_as_many_replies(release, user, fleet, spec):
    outcomes = user.run_anew(spec), release.read("outcomes.json")[spec]
    # The provider counts input tokens from a request's length, which may change.
    now, then = ({job: row[:2] + row[3:] for job, row in each.items()} for each in outcomes)
    assert now == then


@pytest.mark.slow
def test_the_simulator_gives_each_job_the_same_outcome(release, user, fleet):
    released = release.read("outcomes.json")["simulated"]
    assert {outcome for outcome, *_ in released.values()} == {"passed", "failed"}
    assert user.simulate() == released


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_every_released_key_is_accepted_and_tasks_keep_their_fingerprints(release, user, servers):
    assert user.task_fingerprints(release.task_specs, servers) == release.read("tasks.json")
