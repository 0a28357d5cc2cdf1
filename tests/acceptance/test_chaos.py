"""Short runs of the chaos benchmarks."""

from random import Random

import pytest

from benchmarks import chaos_resume
from benchmarks.chaos.faults import draw_faults
from benchmarks.chaos.measuring import measure
from benchmarks.chaos.mix import MIX
from benchmarks.chaos.running import Setup, run_calm
from benchmarks.harness import Figures

# The others cost a worker's start or a long wait each, and have tests of their own.
QUICK_FAULTS = [
    *("kill_a_worker", "freeze_a_worker", "wipe_redis", "restart_postgres"),
    *("lose_messages", "double_messages", "submit_twice_at_once", "pause_and_resume"),
]


def outcomes_after(setup, faults, folder):
    """Fails unless every check of the benchmark holds."""
    figures = Figures()
    storm = measure(setup, faults, folder, figures, lambda: run_calm(setup, faults, folder))
    with pytest.raises(SystemExit) as ended:
        figures.exit()
    assert ended.value.code == 0
    return {result[0] for result in storm.results.values()}


@pytest.mark.slow
def test_a_short_storm_ends_like_a_calm_run(server_programs, tmp_path):
    setup = Setup(jobs=100, faults_per_round=1, slots=8, schedulers=1, durable=False)
    faults = draw_faults(Random(1), len(QUICK_FAULTS), QUICK_FAULTS)
    assert outcomes_after(setup, faults, tmp_path) == {"passed", "failed"}


@pytest.mark.slow
def test_every_kind_of_work_ends_like_a_calm_run(server_programs, tmp_path):
    setup = Setup(jobs=60, mix=tuple(MIX), schedulers=1, durable=False)
    faults = ["break_off_replies", "submit_a_job_that_kills", "make_postgres_read_only"]
    assert outcomes_after(setup, faults, tmp_path) == {"passed", "failed", "skipped", "error"}


@pytest.mark.slow
def test_work_resumes_in_the_promised_time_at_the_default_settings(servers, tmp_path):
    # With a survivor, the time is the lease's and not that of a start on a busy machine.
    assert chaos_resume.after_killing("a worker", servers, tmp_path) < chaos_resume.PROMISED_SECONDS


@pytest.mark.slow
def test_run_goes_on_after_it_was_killed_with_all_that_it_started(server_programs, tmp_path):
    # Asserts that every job passed, and that just the calls in flight were repeated.
    chaos_resume.after_killing_run(tmp_path)
