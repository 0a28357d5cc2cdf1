"""Says why `compare` and `check` can answer differently about the same two sweeps."""

from sweepbench.analysis.comparing.compare import Differences
from sweepbench.analysis.comparing.gaps import measure_rows
from sweepbench.analysis.comparing.pairing import pair_sides
from sweepbench.analysis.comparing.sides import Results
from sweepbench.render.comparing.caveats import Caveat
from sweepbench.render.numbers import counted, p_text
from sweepbench.stats.significance import ALPHA

_TOPIC = "test"


def why_check_differs(found: Differences) -> list[Caveat]:
    """A note for `compare`, if it finds no drop where a gate would find one."""
    # A one-sided test about halves a p-value, so it cannot confirm a drop that is far from clear.
    drops = (gap for gap in found.gaps if (gap.difference or 0) < 0)
    has_drop = any((gap.p_corrected or 0) <= 4 * ALPHA for gap in drops)
    if not has_drop or any(gap.is_regression for gap in found.gaps):
        return []
    one_sided = (row.gap for row in measure_rows(found.pairing, "worse"))
    if not (p_values := [gap.p_corrected or 0.0 for gap in one_sided if gap.is_regression]):
        return []
    message = (
        f"`check` against A would report a regression (p {p_text(min(p_values))}). "
        "It asks only whether B is worse, by a one-sided test. This comparison is two-sided, "
        "which about doubles each p."
    )
    return [Caveat(_TOPIC, message)]


def why_compare_differs(baseline: Results, candidate: Results, breached: set[str]) -> list[Caveat]:
    """Notes for `check`, given the gates that were breached, if `compare` finds no drop."""
    if not breached:
        return []
    gaps = [row.gap for row in measure_rows(pair_sides(baseline, candidate), "different")]
    if not any(gap.tasks for gap in gaps) or any(gap.is_regression for gap in gaps):
        return []
    reasons = []
    if "baseline" in breached:
        rows = counted(sum(gap.p_value is not None for gap in gaps), "row")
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
