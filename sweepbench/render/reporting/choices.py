"""A choice among set-ups, and its reason, in words."""

from sweepbench.analysis.reporting.choice import SMALL_GAP, Choice, Contender, Duel
from sweepbench.render.names import Names
from sweepbench.render.numbers import counted, dollars, listed, milliseconds
from sweepbench.spec.grid.cell import Cell

_MOST_NAMED = 3


def verdict(choice: Choice, names: Names) -> str:
    """A sentence without its capital and its full stop."""
    leader, name = choice.leader, names.set_up(choice.leader.set_up)
    passes = f"passes {leader.rate.value:.0%} of {counted(len(leader.tallies), 'task')}"
    if choice.is_made:
        return f"choose {name}: {_reason(choice, names)}{_figures(leader)}"
    if not (choice.duels or choice.absent or choice.dropped):
        return f"{name} {passes}{_figures(leader)}"
    if not leader.rate.value:
        return "there is nothing to choose: no set-up passes any task"
    if choice.absent:
        lacking = f"too few tasks have a result for {named(choice.absent, names)}"
        return f"the data cannot choose, since {lacking}; {name} {passes}{_figures(leader)}"
    level = [duel.rival for duel in choice.duels if not duel.advantage]
    field = len(choice.contenders) + len(choice.dropped)
    if len(level) > 1:
        among = f"{len(level) + 1} of the {field}" if len(level) + 1 < field else f"the {field}"
        leads = f"{name} leads, and {passes}{_figures(leader)}"
        return f"the data cannot choose among {among} set-ups; {leads}"
    [rival] = level
    return (
        f"the data cannot choose between {name}, which {passes}{_figures(leader)}, and "
        f"{names.set_up(rival.set_up)}, which passes {rival.rate.value:.0%}{_figures(rival)}"
    )


def why(choice: Choice, names: Names) -> str:
    """A sentence on what speaks for the leader against its closest rival."""
    reason = _reason(choice, names)
    return f"{reason[0].upper()}{reason[1:]}."


def _reason(choice: Choice, names: Names) -> str:
    leader = choice.leader
    passes = f"{leader.rate.value:.0%} of {counted(len(leader.tallies), 'task')}"
    if not leader.rate.value:
        return "no set-up passes any task"
    if not choice.duels:
        if choice.absent or not choice.dropped:
            return f"it passes {passes}, and no other set-up has enough results"
        return f"it outlasted {named(choice.dropped, names)}, and passes {passes}"
    duel = next((duel for duel in choice.duels if not duel.advantage), choice.duels[0])
    rival, name = duel.rival, names.set_up(duel.rival.set_up)
    unfit = f"; {name} cannot take {rival.unfit_tasks:,} of them" if rival.unfit_tasks else ""
    against = f"({passes}, against {rival.rate.value:.0%}{unfit})"
    if duel.advantage == "better":
        return f"it passes more often than {name} {against}"
    if duel.advantage is None:
        return f"the data cannot separate it from {name} {against}"
    is_ahead = round(leader.rate.value - rival.rate.value, 9) > SMALL_GAP
    often = "at least as often" if is_ahead else "about as often"
    return f"it passes {often} as {name} {against} and {_saving(leader, duel)}"


def named(set_ups: list[Cell], names: Names) -> str:
    shown = list(map(names.set_up, set_ups))
    if len(shown) > _MOST_NAMED + 1:
        shown[_MOST_NAMED:] = [f"{len(shown) - _MOST_NAMED:,} more"]
    return listed(shown)


def _saving(leader: Contender, duel: Duel) -> str:
    if duel.advantage == "faster":
        return "is faster"
    if not (share := (leader.cost_per_run_usd or 0) / (duel.rival.cost_per_run_usd or 1)):
        return "is free"
    return f"costs {1 - share:.0%} less" if share > 0.1 else f"costs 1/{1 / share:,.0f} as much"


def _figures(one: Contender) -> str:
    if one.p95_ms is None:
        return ""
    cost = one.cost_per_run_usd
    price = "an unknown cost" if cost is None else f"{dollars(cost)} a run"
    return f", at {price} and a p95 of {milliseconds(one.p95_ms)}"
