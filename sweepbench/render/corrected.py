"""What people's blind labels make of a comparison, in words."""

from sweepbench.analysis.reporting.choice import Choice
from sweepbench.render.names import Names
from sweepbench.render.numbers import counted, listed
from sweepbench.stats.corrected import CorrectedGap


def corrected_lead(choice: Choice, names: Names) -> str | None:
    """A sentence on what the labels make of the leader and one rival."""
    if not choice.duels:
        return None
    # The closest rival whose verdict the labels change, or else the closest that has labels.
    duel = max(choice.duels, key=lambda duel: (duel.is_changed, bool(duel.corrected)))
    pair = names.set_up(choice.leader.set_up), names.set_up(duel.rival.set_up)
    if duel.corrected:
        return corrected_verdict(*pair, duel.corrected, duel.difference.value, duel.is_changed)
    if not choice.is_corrected:
        return None
    lacking = [names.set_up(o.set_up) for o in (choice.leader, duel.rival) if not o.is_corrected]
    return f"The pass rate of {listed(lacking)} is uncorrected, for want of labels."


def labels_wanted(choice: Choice, names: Names) -> str | None:
    """For a reviewer, who is not told which way the comparison leans."""
    if not choice.duels:
        return None
    duel = choice.duels[0]
    pair = sorted(names.set_up(one.set_up) for one in (choice.leader, duel.rival))
    question = f"whether {' or '.join(pair)} passes more often"
    if duel.corrected is None:
        return f"About ten labels will give a first estimate of {question}."
    if (more := duel.corrected.labels_to_settle) is None:
        return f"So far, no number of labels would settle {question}: that needs more tasks."
    if more:
        return f"About {counted(more, 'more label')} would settle {question}."
    return f"The labels so far settle {question}."


def corrected_verdict(b: str, a: str, gap: CorrectedGap, judged: float, is_changed: bool) -> str:
    figures = f"{_points(gap.value)} points ({_points(gap.low)} to {_points(gap.high)})"
    said = (
        f"Blind labels {'change' if is_changed else 'do not change'} the verdict: corrected for "
        f"the judge, {b} less {a} is {figures}, against {_points(judged)} before"
    )
    if gap.labels_to_settle is None:
        return f"{said}; labels alone cannot settle a gap that small on these tasks."
    if gap.labels_to_settle:
        return f"{said}; about {counted(gap.labels_to_settle, 'more label')} would settle it."
    return f"{said}."


def _points(gap: float) -> str:
    return f"{gap * 100:+z.0f}"
