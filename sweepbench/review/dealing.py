"""Chooses the run whose blind label would tell most."""

import hashlib
from collections.abc import Container, Hashable, Mapping, Sequence

from sweepbench.stats.corrected import JudgedRun, corrected_rate, stratify

# The other set-ups get about half as many labels as the two that lead.
_LEADERS, _WEIGHT_OF_OTHERS = 2, 0.25
# A group that no choice rests on gets about a quarter as many.
_WEIGHT_OF_UNCOMPARED = 1 / 16


def deal(
    runs: Mapping[int, JudgedRun],
    unreviewed: Sequence[int],
    after: int | None = None,
    uncompared: Container[Hashable] = (),
) -> int | None:
    """One of the unreviewed jobs. `runs` holds every scored run, by its job.

    Within a stratum the order is random but fixed, so that loading the page again does not bring
    an easier run. It goes on from the job `after`, and returns to the skipped ones last.
    """
    # To skip a run is to get the next of any stratum, so that skipping reaches them all.
    values = {} if after in unreviewed else _values_of_a_label(list(runs.values()), uncompared)
    start = b"" if after is None else _place(after)

    def order(job_id: int) -> tuple[bool, float, bytes]:
        run, place = runs[job_id], _place(job_id)
        return place <= start, -values.get((run.group, run.judge_passed), 0), place

    return min(unreviewed, key=order, default=None)


def _values_of_a_label(
    runs: Sequence[JudgedRun], uncompared: Container[Hashable]
) -> dict[tuple[Hashable, bool | None], float]:
    groups: dict[Hashable, list[JudgedRun]] = {}
    for run in runs:
        groups.setdefault(run.group, []).append(run)
    ranked = [group for group in groups if group not in uncompared]
    if len(ranked) > _LEADERS:
        ranked.sort(key=lambda group: -corrected_rate(groups[group]).value)
    weights = dict.fromkeys(ranked, _WEIGHT_OF_OTHERS) | dict.fromkeys(ranked[:_LEADERS], 1.0)
    return {
        key: stratum.value_of_a_label * weights.get(group, _WEIGHT_OF_UNCOMPARED)
        for group, own in groups.items()
        for key, stratum in stratify(own).items()
    }


def _place(job_id: int) -> bytes:
    return hashlib.sha256(str(job_id).encode()).digest()
