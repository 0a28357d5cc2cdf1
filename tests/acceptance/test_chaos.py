"""Short runs of the chaos benchmarks."""

from random import Random

import pytest

from benchmarks import chaos, chaos_resume
from benchmarks.chaos_faults import draw_faults
from benchmarks.harness import Figures

# The others cost a worker's start or a long wait each, and have tests of their own.
QUICK_FAULTS = [
    *("kill_a_worker", "freeze_a_worker", "wipe_redis", "restart_postgres"),
    *("lose_messages", "double_messages", "submit_twice_at_once", "pause_and_resume"),
]


def test_a_short_storm_ends_like_a_calm_run(tmp_path):
    setup = chaos.Setup(jobs=100, slots=8, schedulers=1, durable=False)
    faults, figures = draw_faults(Random(1), len(QUICK_FAULTS), QUICK_FAULTS), Figures()
    storm = chaos.measure(setup, faults, tmp_path, figures)
    assert {result[0] for result in storm.results.values()} == {"passed", "failed"}
    with pytest.raises(SystemExit) as ended:
        figures.exit()
    assert ended.value.code == 0


@pytest.mark.slow
def test_work_resumes_in_the_promised_time_at_the_default_settings(servers, tmp_path):
    # With a survivor, the time is the lease's and not that of a start on a busy machine.
    assert chaos_resume.after_killing("a worker", servers, tmp_path) < chaos_resume.PROMISED_SECONDS


@pytest.mark.slow
def test_run_goes_on_after_it_was_killed_with_all_that_it_started(tmp_path):
    # Asserts that every job passed, and that just the calls in flight were repeated.
    chaos_resume.after_killing_run(tmp_path)
