"""Workers on other hosts, which reach the servers over a network and never see the spec's files."""

import shutil

import pytest

from tests.support.fleet import SHORT_TIMINGS, Fleet
from tests.support.hosts import ADDRESS, can_make_hosts, private_network
from tests.support.provider import Provider
from tests.support.servers import PrivateServers
from tests.support.trial import Hold, Trial

pytestmark = pytest.mark.slow


def test_a_host_that_is_cut_off_loses_its_jobs_and_works_again_when_it_is_back(
    server_programs, tmp_path
):
    if not can_make_hosts():
        pytest.skip("network namespaces cannot be made here")
    with (
        private_network() as network,
        PrivateServers(also_listen_on=ADDRESS) as private,
        Provider(host=ADDRESS) as provider,
        Fleet(private.servers_at(ADDRESS), tmp_path, SHORT_TIMINGS | {"no_proxy": "*"}) as fleet,
    ):
        trial, hold = Trial(fleet, provider, tmp_path / "first"), Hold(provider)
        trial.start(24)
        shutil.rmtree(trial.folder)
        unlucky, lucky = network.add_host(), network.add_host()
        fleet.start_scheduler()
        workers = [fleet.start_worker(4, prefix=host.prefix) for host in (unlucky, lucky)]
        late = [request for request in hold.wait_for(8) if request.peer == unlucky.address]
        assert len(late) == 4

        unlucky.cut_off()
        hold.release()
        assert trial.finish() == {"passed": 24}
        results = trial.runs("runs::text")

        unlucky.bring_back()
        trial.wait_for_journal(late)
        trial.assert_whole(repeated=late)

        assert workers[1].stop() == 0
        second, calls = Trial(fleet, provider, tmp_path / "second"), len(provider.requests)
        second.start(4)
        assert second.finish() == {"passed": 4}
        assert {request.peer for request in provider.requests[calls:]} == {unlucky.address}
        assert trial.runs("runs::text") == results
