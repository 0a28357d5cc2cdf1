"""How fast a limit group's window opens, tick by tick, when no call has been answered yet."""

from sweepbench.db.queue.dispatch import ModelQueue
from sweepbench.llm.limits.pressure import Pressure
from sweepbench.scheduler.windows import Windows

CAPACITY = 500


def under_way_after(ticks, pressure_of):
    """Each job that is sent starts at once, and none ends."""
    windows, running = Windows(), 0
    for _ in range(ticks):
        queue = ModelQueue(
            model_id=1,
            sweep_id=1,
            pool="default",
            limit_group="model",
            role_groups=("judge",),
            state="ready",
            roles_ready=True,
            queued=0,
            running=running,
            has_pending=True,
        )
        shares = windows.share_out([queue], [queue], pressure_of(running), {"default": CAPACITY})
        running += shares[queue]
    return running


def test_slow_runs_fill_the_fleet_before_the_first_of_them_reaches_the_judge():
    def all_go_through(running):
        return {"model": Pressure(granted=running), "judge": Pressure()}

    assert under_way_after(12, all_go_through) == CAPACITY


def test_a_judge_with_a_queue_keeps_the_window_shut():
    def all_wait_for_the_judge(running):
        return {"model": Pressure(granted=running), "judge": Pressure(waiting=running)}

    assert under_way_after(50, all_wait_for_the_judge) == 4


def test_jobs_that_make_no_call_earn_no_more_room():
    assert under_way_after(50, lambda _: {"model": Pressure(), "judge": Pressure()}) == 4
