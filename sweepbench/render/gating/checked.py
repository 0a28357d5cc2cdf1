"""The answer of `check`: its findings, its notes, and the line that sums them up."""

from dataclasses import dataclass, field, fields

from sweepbench.analysis.gating.assessment import assess
from sweepbench.analysis.gating.gates import (
    Corrected,
    GateFigures,
    GateResult,
    Gates,
    Totals,
    exit_code_of,
)
from sweepbench.analysis.lookup import require_sweep
from sweepbench.db.connection import Database
from sweepbench.db.reading.snapshot import in_one_snapshot
from sweepbench.errors import Exit
from sweepbench.render.comparing.caveats import (
    Caveat,
    find_caveats,
    sweep_caveats,
    why_compare_differs,
)
from sweepbench.render.comparing.comparison import Quote, rate_and_cost
from sweepbench.render.gating.messages import message_of
from sweepbench.render.numbers import counted, dollars, or_unknown, percent
from sweepbench.render.warnings import incompleteness

_ABOUT_PASS_RATES = {"baseline", "max_drop", "min_pass_rate"}
_OUTCOMES = {Exit.DONE: "Passed", Exit.GATE_FAILED: "Failed", Exit.INCOMPLETE: "Cannot tell"}


@dataclass(frozen=True, kw_only=True)
class GateFinding(GateFigures):
    message: str

    @property
    def gate_label(self) -> str:
        return self.gate if self.score is None else f"{self.gate} {self.score}"

    @property
    def where(self) -> tuple[str, str]:
        task_class = "all classes" if self.task_class is None else self.task_class
        return str(self.cell or "all cells"), task_class


@dataclass(frozen=True, kw_only=True)
class Checked:
    sweep: str
    baseline: str | None
    simulated: bool
    # Why the results are not final, if they are not.
    incomplete: str | None
    totals: Totals
    # The name is a key of `check --json`.
    findings: list[GateFinding]
    caveats: list[Caveat] = field(default_factory=list)

    @property
    def breaches(self) -> list[GateFinding]:
        return [result for result in self.findings if result.status == "failed"]

    @property
    def unknowns(self) -> list[GateFinding]:
        return [result for result in self.findings if result.status == "unknown"]

    @property
    def exit_code(self) -> Exit:
        """An incomplete sweep neither passes nor fails: its missing runs could change a result."""
        return Exit.INCOMPLETE if self.incomplete else exit_code_of(self.findings)

    @property
    def passed(self) -> bool:
        return self.exit_code == Exit.DONE

    def __bool__(self) -> bool:
        """So that `assert sweepbench.check(...)` can fail."""
        return self.passed


@in_one_snapshot
def check(db: Database, name: str, gates: Gates) -> Checked:
    sweep = require_sweep(db, name)
    incomplete = incompleteness(db, sweep)
    found, simulated = assess(db, name, gates), sweep.simulated
    if (pairing := found.pairing) is None:
        caveats = sweep_caveats(db, sweep)
    else:
        simulated |= any(match.samples_a[0].simulated for match in pairing.matches)
        caveats = [caveat for caveat in find_caveats(db, pairing) if caveat.message != incomplete]
        as_judged = (one for one in found.results if not isinstance(one.basis, Corrected))
        breached = {result.gate for result in as_judged if result.status == "failed"}
        caveats += why_compare_differs(pairing.a, pairing.b, breached & _ABOUT_PASS_RATES)
    return Checked(
        sweep=name,
        baseline=gates.baseline,
        simulated=simulated,
        incomplete=incomplete,
        totals=found.totals,
        findings=list(map(_finding, found.results)),
        caveats=caveats,
    )


def _finding(result: GateResult) -> GateFinding:
    figures = {one.name: getattr(result, one.name) for one in fields(GateFigures) if one.init}
    return GateFinding(**figures, message=message_of(result))


def verdict_line(checked: Checked, quote: Quote = str) -> str:
    outcome = "Incomplete" if checked.incomplete else _OUTCOMES[checked.exit_code]
    totals, subject = checked.totals, quote(checked.sweep)
    if checked.baseline is None:
        cost = quote(or_unknown(totals.cost_per_run_usd, dollars))
        figures = f"Pass rate {or_unknown(totals.pass_rate, percent)}; cost per run {cost}."
    else:
        subject += f" against {quote(checked.baseline)}"
        rates = totals.baseline_pass_rate, totals.pass_rate
        costs = totals.baseline_cost_per_run_usd, totals.cost_per_run_usd
        figures = rate_and_cost(totals.tasks, rates, costs, quote)
    return f"{outcome}: {subject}. {figures}"


def count_of_checks(checked: Checked) -> str:
    text = f"{len(checked.breaches)} of {counted(len(checked.findings), 'check')} failed"
    text += " so far" if checked.incomplete else ""
    if checked.unknowns:
        text += f", and the evidence is missing for {len(checked.unknowns)}"
    return f"{text}."
