"""Tests a choice against people's blind labels, and makes it again where they contradict it."""

from dataclasses import replace

from sweepbench.analysis.corrected import ReviewedRuns, has_enough
from sweepbench.analysis.reporting.choice import (
    SMALL_GAP,
    Advantage,
    Choice,
    Contender,
    Duel,
    duels_of,
)
from sweepbench.stats.corrected import CorrectedGap, JudgedRun, corrected_gap, corrected_rate

_CLOSE = SMALL_GAP + 1e-9


def correct_choice(choice: Choice, reviewed: ReviewedRuns, looks: int) -> Choice:
    runs = {one.set_up: reviewed.of_samples(one.results) for one in choice.contenders}
    if not any(map(has_enough, runs.values())):
        return choice
    field = [_corrected(one, runs[one.set_up]) for one in choice.contenders]
    by_set_up = {one.set_up: one for one in field}
    first, best = field[0], max(field, key=lambda one: one.rate.value)
    leader = best if best.rate.value - first.rate.value > _CLOSE else first

    def tested(duel: Duel) -> Duel:
        rival = by_set_up[duel.rival.set_up]
        gap, advantage = None, duel.advantage
        if leader.is_corrected and rival.is_corrected:
            gap = corrected_gap(runs[rival.set_up], runs[leader.set_up])
            advantage = _advantage(duel, gap)
        elif rival is first or not _stands(duel, leader.rate.value - rival.rate.value):
            # The labels of one side can take an advantage away, but cannot give one.
            advantage = None
        is_changed = rival is first or advantage != duel.advantage
        return replace(duel, rival=rival, corrected=gap, advantage=advantage, is_changed=is_changed)

    as_judged = duels_of(choice.contenders[field.index(leader)], choice.contenders, looks)
    duels = list(map(tested, as_judged))
    is_rate_wrong = not first.rate.low - 1e-9 <= choice.leader.rate.value <= first.rate.high + 1e-9
    if is_rate_wrong or any(duel.is_changed for duel in duels):
        duels.sort(key=lambda duel: -duel.rival.rate.value)
        return replace(choice, leader=leader, duels=duels, is_corrected=True)
    both = zip(as_judged, duels, strict=True)
    return replace(choice, duels=[replace(old, corrected=new.corrected) for old, new in both])


def _corrected(one: Contender, runs: list[JudgedRun]) -> Contender:
    return replace(one, rate=corrected_rate(runs), is_corrected=True) if has_enough(runs) else one


def _advantage(duel: Duel, gap: CorrectedGap) -> Advantage | None:
    judged = duel.difference.value
    if duel.advantage == "better":
        return "better" if gap.bears_out(judged) else None
    # This interval allows for one rival only, so labels that merely agree must not decide.
    if gap.low > 0 and gap.value - judged > _CLOSE:
        return "better"
    return duel.advantage if _stands(duel, gap.value) and gap.high >= 0 else None


def _stands(duel: Duel, lead: float) -> bool:
    """Whether the leader keeps its advantage if its lead is really this."""
    return lead > duel.difference.value / 2 if duel.advantage == "better" else lead >= -_CLOSE
