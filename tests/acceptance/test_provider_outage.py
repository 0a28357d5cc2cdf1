"""An outage, with a real scheduler and real workers."""

import threading
import time

import pytest

from tests.support.fleet import SHORT_TIMINGS, Fleet, wait_until
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import error


@pytest.mark.slow
def test_an_outage_holds_one_model_back_and_loses_no_job(session_servers, tmp_path):
    over = threading.Event()

    def script(request):
        has_begun = len(provider.seen(model="shaky")) > 10
        is_down = request.model == "shaky" and has_begun and not over.is_set()
        return error(503, "Down for repairs.") if is_down else well_behaved(request)

    def passed(model):
        statement = "SELECT count(*) FROM runs WHERE model = %(model)s AND outcome = 'passed'"
        return fleet.db.run(statement, model=model)[0][0]

    with (
        session_servers.fresh_servers() as servers,
        Fleet(servers, tmp_path, SHORT_TIMINGS) as fleet,
        Provider(script) as provider,
    ):
        fleet.start_scheduler()
        fleet.start_worker()
        models = [provider.model("shaky"), provider.model("steady")]
        fleet.cli("submit", write_sweep(tmp_path / "outage", provider, 30, models=models))
        wait_until(lambda: passed("steady") == 30)
        wait_until(lambda: not fleet.db.run("SELECT FROM store.jobs WHERE state = 'running'"))
        quiet_from = time.monotonic()
        # Far more tests than a job has tries.
        provider.wait_for(len(provider.seen(role="probe")) + 10, role="probe")
        assert "Down for repairs" in " ".join(fleet.cli("status", "outage").stdout.split())
        assert not [request for request in provider.seen(role="agent") if request.at > quiet_from]

        over.set()
        wait_until(lambda: passed("shaky") == 30)
        assert len(provider.seen(role="agent", status=200)) == 120
