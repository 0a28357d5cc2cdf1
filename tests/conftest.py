"""Real servers for every test, and an environment that can spend no money."""

import gc
import os
import shutil
import sys
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import pytest

from sweepbench.local.servers.binaries import server_binaries
from sweepbench.settings import Servers
from sweepbench.spec.providers import PRESETS
from tests.support import randomized
from tests.support.fleet import SHORT_TIMINGS, Fleet, forking_commands
from tests.support.reused_database import ReusedDatabase
from tests.support.servers import PrivateServers

_KEYS = {preset.api_key_env for preset in PRESETS.values()}
_SETTINGS = (
    *("SWEEPBENCH_", "CELERY_", "FLOWER_"),
    *("OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_"),
    *("LANGSMITH_", "LANGCHAIN_", "LANGFUSE_", "OTEL_"),
)
_SERVER_FIXTURES = {"server_programs", "browser"}
# A group runs in one process, and shares something costly: a fleet, libraries or loaded studies.
_GROUPS = {
    "tests/release": "releases",
    "tests/bundled": "bundled",
    "tests/agents/gateway": "sdks",
    "tests/protocols": "sdks",
    "tests/scorers/answers": "answers",
}
# These take long and often wait. Short tests come last, so that the processes end together.
_STARTED_FIRST = ("tests/bundled", "tests/acceptance", "tests/release", "tests/local")


def pytest_configure(config):
    randomized.is_quick = "not slow" in config.option.markexpr
    # As the program does. At Python's default, collecting garbage is much of importing.
    gc.set_threshold(20_000)
    # SWEEPBENCH_TEST_API_KEY and its like are how a user opts in to a real endpoint.
    for name in list(os.environ):
        is_risky = name in _KEYS or name.startswith(_SETTINGS) or name.endswith("_API_KEY")
        if is_risky and not name.startswith("SWEEPBENCH_TEST_"):
            del os.environ[name]
    # As if the environment were activated, so that an agent's `python` has the agent's libraries.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _SERVER_FIXTURES.intersection(item.fixturenames):
            item.add_marker("server")
        module = item.nodeid.partition("::")[0]
        group = next((name for path, name in _GROUPS.items() if module.startswith(path)), module)
        item.add_marker(pytest.mark.xdist_group(group.replace("/", ".")))
    _mark_cases_outside_samples_slow(items)
    with_slow_tests = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(
        key=lambda i: (not i.nodeid.startswith(_STARTED_FIRST), i.path not in with_slow_tests)
    )


def _mark_cases_outside_samples_slow(items):
    cases_by_test = defaultdict(list)
    for item in items:
        if (sample := item.get_closest_marker("sample")) and not item.get_closest_marker("slow"):
            cases_by_test[item.function, *sample.args].append(item)
    for (_, size), cases in cases_by_test.items():
        # From the first to the last, so that each of two stacked parameters varies.
        quick = {number * (len(cases) - 1) // max(size - 1, 1) for number in range(size)}
        for number, case in enumerate(cases):
            if number not in quick:
                case.add_marker("slow")


def pytest_collection_finish():
    # The modules and the tests live to the end, so no later collection need look at them.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_own_stack(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SWEEPBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _forking_commands():
    with forking_commands():
        yield


@pytest.fixture(scope="module", autouse=True)
def _away_from_other_modules_stacks(tmp_path_factory):
    """`plan` reads a stack that has run before, so a shared home would make the order matter."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SWEEPBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def server_programs():
    """Whatever starts Postgres or Redis asks for this, which keeps it out of `make test-unit`."""
    server_binaries()


@pytest.fixture(scope="session")
def session_servers(server_programs):
    """One Postgres and one Redis for each pytest process. Never stop these."""
    with PrivateServers() as private:
        private.stop_background_work()
        yield private


@pytest.fixture
def private_servers(server_programs):
    """A Postgres and a Redis that this test may stop, kill and restart."""
    with PrivateServers() as private:
        yield private


@pytest.fixture(scope="module")
def _reused_database(session_servers):
    """Not for longer, so that what went before a test is the same in every run."""
    with closing(ReusedDatabase(session_servers)) as reused:
        yield reused


@pytest.fixture
def database_url(_reused_database):
    """A migrated database with nothing in it."""
    with _reused_database.lent():
        yield _reused_database.url


@pytest.fixture
def empty_database_url(session_servers):
    """A database that has not been migrated."""
    with session_servers.fresh_database(migrated=False) as url:
        yield url


@pytest.fixture
def db(database_url, _reused_database):
    return _reused_database.db


@pytest.fixture
def redis_url(session_servers):
    with session_servers.fresh_redis() as url:
        yield url


@pytest.fixture
def servers(database_url, redis_url):
    return Servers(database_url, redis_url)


@pytest.fixture(scope="module")
def fleet_environment():
    """Override this in a module to give its `fleet` more variables, such as API keys."""
    return {}


@pytest.fixture(scope="module")
def fleet(session_servers, tmp_path_factory, fleet_environment):
    """A scheduler and a worker that a module's tests share, so each sweep needs its own name."""
    logs = tmp_path_factory.mktemp("fleet")
    with (
        session_servers.fresh_servers() as servers,
        Fleet(servers, logs, {**SHORT_TIMINGS, **fleet_environment}) as fleet,
    ):
        fleet.start_scheduler()
        fleet.start_worker(concurrency=16)
        fleet.wait_for_workers(1)
        yield fleet


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium: the one on PATH, or else Playwright's own."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            pytest.skip("Chromium is not installed; `make browser` installs it where it can")
        with closing(playwright.chromium.launch(executable_path=program)) as chromium:
            yield chromium


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed:
        for value in getattr(item, "funcargs", {}).values():
            if isinstance(value, Fleet):
                report.sections.append(("fleet logs", value.all_logs()))
    return report
