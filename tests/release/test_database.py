"""What release 1 stored opens whole, and its stopped sweeps go on where they were."""

import pytest

from tests.release import recording
from tests.release.differences import assert_same_requests
from tests.release.user import ONE_TASK

VIEWS = recording.read("views.json")


@pytest.mark.parametrize("view", VIEWS)
def test_migration_leaves_a_views_rows_unchanged(rows_around_migration, view):
    before, after = rows_around_migration
    assert before[view]
    assert after[view] == before[view]


@pytest.mark.parametrize("database", ["migrated", "new"])
def test_views_begin_with_their_released_columns(user, servers, database):
    now = user.view_columns(servers if database == "new" else None)
    assert {view: now.get(view, [])[: len(columns)] for view, columns in VIEWS.items()} == VIEWS


@pytest.mark.parametrize(
    ("spec", "way"),
    [
        ("paused", "run"),
        ("half-judged", "resume"),
        pytest.param("paused", "resume", marks=pytest.mark.slow),
        pytest.param("half-judged", "run", marks=pytest.mark.slow),
    ],
)
def test_a_stopped_sweep_buys_only_the_replies_that_it_lacks(user, fleet, spec, way):
    sweep = f"{spec}-then-{way}"
    unfinished = [row for row in user.outcomes(sweep).values() if row[0] == "pending"]
    assert unfinished and all(replies > 0 for *_, replies in unfinished)
    replies_before = _count_replies(user, sweep)

    with user.watching_requests() as requests:
        if way == "resume":
            user.resume(sweep)
        else:
            user.cli("run", f"{spec}.yaml", "--name", sweep)

    assert user.state(sweep) == "finished"
    assert_same_requests(requests, recording.read("requests.json.xz")[sweep])
    assert user.outcomes(sweep) == recording.read("outcomes.json")[sweep]
    # The same runs, when nothing stops them, take these many replies each.
    assert {replies for *_, replies in user.outcomes(sweep).values()} == {4, 5}
    assert _count_replies(user, sweep) == replies_before + len(requests)


@pytest.mark.parametrize(("sweep", "options"), [("finished", ()), ("bundled", ONE_TASK)])
def test_a_finished_sweep_is_neither_refused_nor_run_again(user, fleet, sweep, options):
    """`bundled` holds every bundled domain, and has frozen every `_v1` dataset."""
    before = user.outcomes(sweep)
    with user.watching_requests() as requests:
        user.cli("run", f"{sweep}.yaml", *options)
    assert requests == []
    assert user.outcomes(sweep) == before


def test_a_second_judges_verdicts_are_not_bought_again(user):
    with user.watching_requests() as requests:
        user.rescore_strictly()
    assert requests == []


def _count_replies(user, sweep):
    return sum(replies for *_, replies in user.outcomes(sweep).values())
