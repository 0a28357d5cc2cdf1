"""Says why `compare` and `check` can answer differently about the same two sweeps."""

from dataclasses import replace

from sweepbench.analysis.comparing.caveats import Caveat
from sweepbench.analysis.comparing.compare import Comparison, compare_paired
from sweepbench.analysis.comparing.gaps import measure_rows
from sweepbench.analysis.comparing.pairing import pair_sides
from sweepbench.analysis.comparing.sides import Results, Side, read_side
from sweepbench.analysis.numbers import counted, p_text
from sweepbench.db.connection import Database

_TOPIC = "test"


def compare_with_reasons(db: Database, a: Side, b: Side) -> Comparison:
    """The two-sided comparison, with a note if it finds no drop where a gate would find one."""
    pairing = pair_sides(read_side(db, a), read_side(db, b))
    comparison = compare_paired(db, pairing)
    has_drop = any((gap.difference or 0) < 0 for gap in comparison.gaps)
    if not has_drop or any(gap.is_regression for gap in comparison.gaps):
        return comparison
    one_sided = (row.gap for row in measure_rows(pairing, "worse"))
    if not (found := [gap.p_corrected or 0.0 for gap in one_sided if gap.is_regression]):
        return comparison
    message = (
        f"`check --baseline` would report a regression (p {p_text(min(found))}). "
        "It asks only whether B is worse, by a one-sided test. This comparison is two-sided, "
        "which about doubles each p."
    )
    return replace(comparison, caveats=[*comparison.caveats, Caveat(_TOPIC, message)])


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
