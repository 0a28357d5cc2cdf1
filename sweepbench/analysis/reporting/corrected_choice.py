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
from sweepbench.stats.corrected import CorrectedGap, corrected_gap, corrected_rate


def correct_choice(choice: Choice, reviewed: ReviewedRuns, looks: int) -> Choice:
    runs = {
        one.set_up: own
        for one in choice.contenders
        if has_enough(own := reviewed.of_set_up(one.set_up, choice.cells, one.tallies))
    }

    def tested(leader: Contender, duel: Duel) -> Duel:
        if not (leader.set_up in runs and duel.rival.set_up in runs):
            return duel
        gap = corrected_gap(runs[duel.rival.set_up], runs[leader.set_up])
        return replace(duel, corrected=gap, advantage=_advantage(duel, gap))

    def with_corrected_rate(one: Contender) -> Contender:
        return replace(one, rate=corrected_rate(runs[one.set_up])) if one.set_up in runs else one

    leader = choice.leader
    duels = [tested(leader, duel) for duel in choice.duels]
    if ahead := [d.rival for d in duels if d.corrected and d.corrected.value < -SMALL_GAP]:
        leader = max(ahead, key=lambda rival: corrected_rate(runs[rival.set_up]).value)
        duels = [tested(leader, duel) for duel in duels_of(leader, choice.contenders, looks)]
    elif [duel.advantage for duel in duels] == [duel.advantage for duel in choice.duels]:
        return replace(choice, duels=duels)
    duels = [replace(duel, rival=with_corrected_rate(duel.rival)) for duel in duels]
    duels.sort(key=lambda duel: -duel.rival.rate.value)
    return replace(choice, leader=with_corrected_rate(leader), duels=duels, is_corrected=True)


def _advantage(duel: Duel, gap: CorrectedGap) -> Advantage | None:
    if gap.low > 0:
        return "better"
    if duel.advantage == "better":
        return "better" if gap.bears_out(duel.difference.value) else None
    return duel.advantage if gap.value >= -SMALL_GAP and gap.high >= 0 else None
