"""How many jobs each model may have under way, and who gets the free slots.

A job that waits at the limiter holds a worker's slot. So each limit group has a window, which
grows for as long as its calls go straight through and shrinks to what it can use once they queue.
"""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sweepbench.db.dispatch import Lane
from sweepbench.llm.pressure import Pressure

_FIRST_WINDOW = 4
# Callers that may wait at a limiter, besides those it takes in one tick, so that it never idles.
_SPARE_WAITERS = 2
# Room gained by each call that goes straight through. Above 1, hundreds of slots fill in a second.
_GROWTH_PER_CALL = 1.5


@dataclass
class _Window:
    size: int
    granted: int
    active: int = 0


class Windows:
    def __init__(self) -> None:
        self._windows: dict[str, _Window] = {}

    def share_out(
        self,
        lanes: Sequence[Lane],
        runnable: Sequence[Lane],
        pressure: Mapping[str, Pressure],
        capacity: int,
    ) -> Counter[Lane]:
        """How many jobs to queue for each of the runnable lanes."""
        room = self._resize(lanes, pressure, capacity)
        free = capacity - sum(map(_active, lanes))
        of_sweep = _total_by_sweep(lanes)
        waiting: dict[int, list[tuple[int, int, Lane]]] = {}
        for lane in runnable:
            heapq.heappush(
                waiting.setdefault(lane.sweep_id, []), (_active(lane), lane.model_id, lane)
            )

        shares: Counter[Lane] = Counter()
        # One at a time: to the sweep with the fewest under way, and in it to such a model.
        while free > 0 and waiting:
            sweep_id = min(waiting, key=lambda id_: of_sweep[id_])
            active, model_id, lane = heapq.heappop(waiting[sweep_id])
            if all(room[group] > 0 for group in groups_of(lane)):
                for group in groups_of(lane):
                    room[group] -= 1
                    self._windows[group].active += 1
                shares[lane] += 1
                of_sweep[sweep_id] += 1
                free -= 1
                heapq.heappush(waiting[sweep_id], (active + 1, model_id, lane))
            if not waiting[sweep_id]:
                del waiting[sweep_id]
        return shares

    def _resize(
        self, lanes: Sequence[Lane], pressure: Mapping[str, Pressure], capacity: int
    ) -> dict[str, int]:
        """Returns the room that is left in each group's window."""
        windows, room = {}, {}
        granted: Counter[str] = Counter()
        for group in pressure.keys() & self._windows.keys():
            granted[group] = max(0, pressure[group].granted - self._windows[group].granted)
        for group, now in pressure.items():
            members = [lane for lane in lanes if group in groups_of(lane)]
            active = sum(map(_active, members))
            window = self._windows.get(group) or _Window(_FIRST_WINDOW * len(members), now.granted)
            if now.waiting:
                running = sum(lane.running for lane in members)
                size = max(0, running - now.waiting) + _SPARE_WAITERS + granted[group]
            else:
                # Growth needs proof of progress, so a worker that is slow to start earns none.
                # A judge hears nothing until a run ends, so its models' calls count for it too.
                calls = sum(granted[g] for g in {group, *(lane.limit_group for lane in members)})
                size = window.size + max(int(calls * _GROWTH_PER_CALL), window.active - active)
            windows[group] = _Window(min(size, max(capacity, _FIRST_WINDOW)), now.granted, active)
            room[group] = windows[group].size - active
        self._windows = windows
        return room


def groups_of(lane: Lane) -> set[str]:
    """A job passes through its model's limiter and then through the judge's."""
    return {lane.limit_group, lane.judge_group or lane.limit_group}


def _active(lane: Lane) -> int:
    return lane.queued + lane.running


def _total_by_sweep(lanes: Sequence[Lane]) -> Counter[int]:
    totals: Counter[int] = Counter()
    for lane in lanes:
        totals[lane.sweep_id] += _active(lane)
    return totals
