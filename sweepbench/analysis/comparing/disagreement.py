"""Says why `compare` and `check` can answer differently about the same two sweeps."""

from dataclasses import replace

from sweepbench.analysis.comparing.caveats import Caveat
from sweepbench.analysis.comparing.compare import Comparison, compare
from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.numbers import counted, p_text
from sweepbench.db.connection import Database

_TOPIC = "test"


def compare_with_reasons(db: Database, a: Side, b: Side) -> Comparison:
    """The two-sided comparison, with a note if it finds no drop where a gate would find one."""
    comparison = compare(db, a, b)
    has_drop = any((gap.difference or 0) < 0 for gap in comparison.gaps)
    if not has_drop or _significant_drops(comparison):
        return comparison
    if not (found := _significant_drops(compare(db, a, b, alternative="worse"))):
        return comparison
    message = (
        f"`check --baseline` would report a regression (p {p_text(min(found))}). "
        "It asks only whether B is worse, by a one-sided test. This comparison is two-sided, "
        "which about doubles each p."
    )
    return replace(comparison, caveats=[*comparison.caveats, Caveat(_TOPIC, message)])


def why_compare_differs(
    db: Database, baseline: str, sweep: str, breached: set[str]
) -> list[Caveat]:
    """Notes for `check`, given the gates that were breached, if `compare` finds no drop."""
    if not breached:
        return []
    comparison = compare(db, Side(baseline), Side(sweep))
    if _significant_drops(comparison):
        return []
    reasons = []
    if "baseline" in breached:
        rows = counted(sum(gap.p_value is not None for gap in comparison.gaps), "row")
        reasons.append(
            f"Its test is two-sided, over all its {rows}, while --baseline asks only whether the "
            "checked rows are worse, which about halves each p."
        )
    if limits := sorted(f"--{gate.replace('_', '-')}" for gate in breached - {"baseline"}):
        reasons.append(
            f"A limit ({', '.join(limits)}) applies to the observed figure, with no test, so "
            "chance alone can breach it."
        )
    return [Caveat(_TOPIC, " ".join(["`compare` finds no significant drop here.", *reasons]))]


def _significant_drops(comparison: Comparison) -> list[float]:
    """The corrected p-value of each."""
    drops = (gap for gap in comparison.gaps if gap.significant and (gap.difference or 0) < 0)
    return [gap.p_corrected or 0.0 for gap in drops]
