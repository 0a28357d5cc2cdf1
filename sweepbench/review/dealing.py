"""Chooses the run whose blind label would tell most."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Sequence
from typing import NamedTuple

from sweepbench.stats.corrected import Stratum

# The other set-ups get about half as many labels as the two that lead.
_LEADERS, _WEIGHT_OF_OTHERS = 2, 0.25
# A group that no choice rests on gets about a quarter as many.
_WEIGHT_OF_UNCOMPARED = 1 / 16


class Pile(NamedTuple):
    """Scored runs that are alike to the dealer. The first four fields are as in `JudgedRun`."""

    group: Hashable
    passed: bool
    judge_passed: bool | None
    is_sampled: bool
    # It has verdicts to review.
    is_judged: bool
    job_ids: Sequence[int]


def deal(
    piles: Sequence[Pile], after: int | None = None, uncompared: Container[Hashable] = ()
) -> int | None:
    """One of the unreviewed jobs. The piles hold every scored run.

    Within a stratum the order is random but fixed, so that loading the page again does not bring
    an easier run. It goes on from the job `after`, and returns to the skipped ones last.
    """
    unreviewed = [pile for pile in piles if pile.is_judged and not pile.is_sampled]
    # To skip a run is to get the next of any stratum, so that skipping reaches them all.
    is_skip = any(after in pile.job_ids for pile in unreviewed)
    values = {} if is_skip else _values_of_a_label(piles, uncompared)
    by_value = defaultdict[float, list[int]](list)
    for pile in unreviewed:
        by_value[values.get((pile.group, pile.judge_passed), 0)] += pile.job_ids
    for start in (b"" if after is None else _place(after), b""):
        for _, jobs in sorted(by_value.items(), reverse=True):
            if later := [(place, job) for job in jobs if (place := _place(job)) > start]:
                return min(later)[1]
    return None


def _values_of_a_label(
    piles: Sequence[Pile], uncompared: Container[Hashable]
) -> dict[tuple[Hashable, bool | None], float]:
    """Here every run weighs the same, so that counts suffice.

    The corrected rates weigh tasks instead. They hold however many labels each stratum gets.
    """
    counts = defaultdict[Hashable, Counter[tuple[bool | None, bool, bool]]](Counter)
    for pile in piles:
        counts[pile.group][pile.judge_passed, pile.is_sampled, pile.passed] += len(pile.job_ids)
    strata, passes = {}, {}
    for group, own in counts.items():
        passes[group] = float(own[None, False, True] + own[None, True, True])
        for verdict in (False, True):
            sampled = own[verdict, True, False] + own[verdict, True, True]
            runs = sampled + own[verdict, False, False] + own[verdict, False, True]
            share = own[verdict, True, True] / sampled if sampled else float(verdict)
            strata[group, verdict] = Stratum(verdict, runs / own.total(), runs, sampled, share)
            passes[group] += runs * share
    ranked = [group for group in counts if group not in uncompared]
    ranked.sort(key=lambda group: -passes[group] / counts[group].total())
    weights = dict.fromkeys(ranked, _WEIGHT_OF_OTHERS) | dict.fromkeys(ranked[:_LEADERS], 1.0)
    return {
        (group, verdict): stratum.value_of_a_label * weights.get(group, _WEIGHT_OF_UNCOMPARED)
        for (group, verdict), stratum in strata.items()
    }


def _place(job_id: int) -> bytes:
    return hashlib.sha256(str(job_id).encode()).digest()
