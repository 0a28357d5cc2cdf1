"""A stop rule and an ablation that release 2 left unfinished end as they would have there."""

import json
from zipfile import ZipFile

import pytest

from sweepbench.settings import Servers
from tests.release import script
from tests.release.releases import PROVIDER_URL, RELEASE_2
from tests.release.user import ABLATION, User
from tests.support.provider import Provider

EXPECTED = RELEASE_2.read("searches.json")


@pytest.fixture(
    scope="module", params=["database", pytest.param("archives", marks=pytest.mark.slow)]
)
def user(request, session_servers, tmp_path_factory):
    folder, from_archives = tmp_path_factory.mktemp("searches"), request.param == "archives"
    with (
        session_servers.fresh_database(migrated=from_archives) as database_url,
        session_servers.fresh_redis() as redis_url,
        Provider(script.answer) as provider,
    ):
        user = User(folder / "project", Servers(database_url, redis_url), provider)
        if from_archives:
            # The ablation comes before its parent.
            for name in ("stopping.zip", "ablation.zip", "misled.zip"):
                user.cli("restore", _with_provider(name, folder, provider))
        else:
            RELEASE_2.restore_database(database_url, provider.url, "searches.sql.xz")
            user.cli("migrate")
        with user.running_a_fleet(folder / "logs"):
            yield user


@pytest.mark.slow
def test_a_paused_stop_rule_skips_the_same_counts(user):
    user.resume("stopping")

    assert user.cell_outcomes("stopping") == EXPECTED["stopping"]
    assert "7, skipped, stop_below" in EXPECTED["stopping"]


def test_an_ablation_between_two_stages_is_found_and_has_no_verdict(user):
    ablation = json.loads(user.cli("explain", "misled", "--json"))["ablation"]

    assert ablation["sweep"] in EXPECTED
    assert (ablation["scored"], ablation["conclusion"]) == (192, None)


@pytest.mark.slow
def test_resume_takes_that_ablation_through_the_same_arms(user):
    [ablation] = (row["sweep"] for row in user.query(ABLATION))

    user.resume(ablation)

    assert user.cell_outcomes(ablation) == EXPECTED[ablation]
    assert json.loads(user.cli("explain", "misled", "--json"))["culprits"] == ["payroll"]


def _with_provider(name, folder, provider):
    with ZipFile(RELEASE_2.path(name)) as recorded, ZipFile(folder / name, "w") as usable:
        for member in recorded.namelist():
            text = recorded.read(member).decode()
            usable.writestr(member, text.replace(PROVIDER_URL, provider.url))
    return folder / name
