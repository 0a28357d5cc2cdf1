"""LangSmith gets traces only when the user turns tracing on."""

import pytest

from tests.support.fleet import SHORT_TIMINGS, Fleet
from tests.support.provider import Provider, write_sweep
from tests.support.trace_sink import trace_sink

SECRET = "Xq7Lm2Zk4Pw"


@pytest.fixture
def langsmith():
    with trace_sink() as sink:
        yield sink


@pytest.mark.slow
def test_traces_are_sent_and_their_ids_stored_only_when_asked(servers, langsmith, tmp_path):
    url, received = langsmith
    account = {
        "LANGSMITH_ENDPOINT": url,
        "LANGSMITH_API_KEY": "lsv2-test",
        "LANGSMITH_DISABLE_RUN_COMPRESSION": "true",
    }
    with (
        Provider() as provider,
        Fleet(servers, tmp_path / "logs", SHORT_TIMINGS | account) as fleet,
    ):
        fleet.start_scheduler()

        def run(name, **environment):
            # Only the worker has the key, or the submit would refuse the task.
            worker = fleet.start_worker(environment=environment | {"SEARCH_API_KEY": SECRET})
            task = {"prompt": f"How many of item 1 are there? My key is {SECRET}."}
            spec = write_sweep(tmp_path, provider, tasks=1, task=task, name=name)
            assert fleet.cli("run", spec).code == 0
            worker.stop()
            return fleet.db.run("SELECT * FROM runs WHERE sweep = %(name)s", name=name)[0]

        assert run("quiet").trace_id is None
        assert not received

        traced = run("traced", LANGSMITH_TRACING="true")
        assert traced.trace_id.encode() in received
        assert b"My key is [redacted]" in received
        assert SECRET.encode() not in received
        assert traced.trace_id in fleet.cli("show", traced.job_id).stdout
