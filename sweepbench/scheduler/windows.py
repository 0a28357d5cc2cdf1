"""How many jobs each model may have under way, and who gets the free slots.

A job that waits at the limiter holds a worker's slot. So each limit group has a window, which
grows for as long as its calls go straight through and shrinks to what it can use once they queue.
"""

import heapq
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sweepbench.db.queue.dispatch import ModelQueue
from sweepbench.llm.limits.pressure import Pressure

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
        queues: Sequence[ModelQueue],
        runnable: Sequence[ModelQueue],
        pressure: Mapping[str, Pressure],
        capacity: Mapping[str, int],
    ) -> Counter[ModelQueue]:
        """How many jobs to queue for each of the runnable models. `capacity` is by pool."""
        room = self._resize(queues, pressure, sum(capacity.values()))
        free = Counter(capacity)
        for queue in queues:
            free[queue.pool] -= _active(queue)
        of_sweep = _total_by_sweep(queues)
        waiting: dict[int, list[tuple[int, int, ModelQueue]]] = {}
        for place, queue in enumerate(runnable):
            heapq.heappush(waiting.setdefault(queue.sweep_id, []), (_active(queue), place, queue))

        shares: Counter[ModelQueue] = Counter()
        # One at a time: to the sweep with the fewest under way, and in it to such a model.
        while waiting:
            sweep_id = min(waiting, key=lambda id_: of_sweep[id_])
            active, place, queue = heapq.heappop(waiting[sweep_id])
            has_slot = free[queue.pool] > 0 and active < (queue.concurrency or math.inf)
            fits_budget = of_sweep[sweep_id] < (queue.runs_that_fit or math.inf)
            if has_slot and fits_budget and all(room[group] > 0 for group in groups_of(queue)):
                for group in groups_of(queue):
                    room[group] -= 1
                    self._windows[group].active += 1
                shares[queue] += 1
                of_sweep[sweep_id] += 1
                free[queue.pool] -= 1
                heapq.heappush(waiting[sweep_id], (active + 1, place, queue))
            if not waiting[sweep_id]:
                del waiting[sweep_id]
        return shares

    def _resize(
        self, queues: Sequence[ModelQueue], pressure: Mapping[str, Pressure], capacity: int
    ) -> dict[str, int]:
        """Returns the room that is left in each group's window."""
        windows, room = {}, {}
        granted: Counter[str] = Counter()
        for group in pressure.keys() & self._windows.keys():
            granted[group] = max(0, pressure[group].granted - self._windows[group].granted)
        for group, now in pressure.items():
            members = [queue for queue in queues if group in groups_of(queue)]
            active = sum(map(_active, members))
            window = self._windows.get(group) or _Window(_FIRST_WINDOW * len(members), now.granted)
            if now.waiting:
                running = sum(queue.running for queue in members)
                size = max(0, running - now.waiting) + _SPARE_WAITERS + granted[group]
            else:
                # Growth needs proof of progress, so a worker that is slow to start earns none.
                # A judge gets no call until a run ends, so the agents' calls count for it too.
                calls = sum(granted[g] for g in {group, *(queue.limit_group for queue in members)})
                size = window.size + max(int(calls * _GROWTH_PER_CALL), window.active - active)
            windows[group] = _Window(min(size, max(capacity, _FIRST_WINDOW)), now.granted, active)
            room[group] = windows[group].size - active
        self._windows = windows
        return room


def groups_of(queue: ModelQueue) -> set[str]:
    """A job passes through its own model's limiter, and through that of each role."""
    return {queue.limit_group, *queue.role_groups} - {""}


def _active(queue: ModelQueue) -> int:
    return queue.queued + queue.running


def _total_by_sweep(queues: Sequence[ModelQueue]) -> Counter[int]:
    totals: Counter[int] = Counter()
    for queue in queues:
        totals[queue.sweep_id] += _active(queue)
    return totals
