"""What a sweep shows, in sentences that claim no more than the tests allow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from sweepbench.analysis.reporting.contrasts import Contrast, Overload, Rivals, Series
from sweepbench.render.causes import new_failures_sentence
from sweepbench.render.numbers import counted, listed
from sweepbench.render.reporting.overview import DescribedOverview
from sweepbench.render.sentence import Sentence
from sweepbench.spec.grid.cell import Axis, Cell

# More series than this without a result are summed up in one sentence.
_MOST_INCONCLUSIVE = 5


@dataclass(frozen=True)
class Finding:
    claim: str | Sentence
    evidence: str = ""
    # It is significant, or answers the goal. A report folds the others away.
    is_key: bool = False

    def __str__(self) -> str:
        return f"{self.claim} {self.evidence}".rstrip()


def find_findings(overview: DescribedOverview) -> dict[str, list[Finding]]:
    """Each dataset's findings, in the order in which a report gives them."""
    return {dataset: list(_of_dataset(overview, dataset)) for dataset in overview.names.datasets}


def method(overview: DescribedOverview) -> str:
    intervals = "Intervals are 95% and count tasks, not runs, as the samples."
    if not overview.contrasts:
        return intervals
    tests = (
        f"Findings rest on {counted(len(overview.contrasts), 'two-sided test')} on paired tasks; "
        "significant means p <= 0.05 after Holm's correction over all of them."
    )
    if overview.looks > 1:
        tests += (
            f" The goal could stop a cell at any of {overview.looks} looks, so each p is also "
            f"multiplied by {overview.looks}."
        )
    if overview.sweep.draws_per_task or all(rate.is_control for rate in overview.rates):
        return f"{intervals} {tests}"
    return (
        f"{intervals} {tests} All tasks got the same distractors, so the intervals cannot tell a "
        "fall with length from one unlucky distractor; `distractor_draw: per_task` can."
    )


def _of_dataset(overview: DescribedOverview, dataset: str) -> Iterator[Finding]:
    answers = [answer for answer in overview.answers if answer.dataset == dataset]
    yield from (Finding(answer.claim, answer.evidence, True) for answer in answers)
    if not any(rate.scored for rate in overview.rates if rate.cell.dataset == dataset):
        yield Finding("No run is scored, so there is nothing to conclude.")
    else:
        # A goal leaves most cells with few runs, so that a test which finds nothing is no news.
        yield from (f for f in _comparisons(overview, dataset) if f.is_key or not answers)
    tests = overview.contrasts.items()
    fallen = [q.cell for q, found in tests if isinstance(q, Overload) and found.is_fall]
    for one in (one for one in overview.breakdowns if one.dataset == dataset and one.runs):
        cells = [cell for cell in fallen if (cell.dataset, cell.model) == (dataset, one.model)]
        yield Finding(new_failures_sentence(one, cells), is_key=True)


def _comparisons(overview: DescribedOverview, dataset: str) -> Iterator[Finding]:
    series = [one for one in overview.series if one.name.dataset == dataset]
    if len(series) == 1 and not series[0].later:
        yield _alone(overview, series[0])
    yield from _overloads(overview, [one for one in series if one.later])
    # A race has answered this already, by a test of its own.
    if not any(answer.is_race for answer in overview.answers):
        for axis in overview.names.varying:
            yield from _leader(overview, dataset, axis)


def _alone(overview: DescribedOverview, series: Series) -> Finding:
    rates = [r for r in overview.rates if r.cell in series.baseline and r.rate is not None]
    claims = [f"{r.rate:.0%}" + (f" at {_domains([r.cell])}" * (len(rates) > 1)) for r in rates]
    return Finding(f"{overview.names.subject(series.name)} passes {listed(claims)}.")


def _overloads(overview: DescribedOverview, series: list[Series]) -> Iterator[Finding]:
    findings = [(_overload(overview, one), _tested(overview, one)) for one in series]
    yield from (finding for finding, tested in findings if finding.is_key or not tested)
    rest = [(finding, tested) for finding, tested in findings if tested and not finding.is_key]
    if len(rest) <= _MOST_INCONCLUSIVE:
        yield from (finding for finding, _ in rest)
        return
    contrasts = [contrast for _, tested in rest for contrast in tested.values()]
    gaps = [contrast.difference.value * 100 for contrast in contrasts]
    other = " other" if len(rest) < len(findings) else ""
    yield Finding(
        f"In {len(rest)}{other} set-ups, no change with more domains is significant.",
        f"Changes range from {min(gaps):+z.0f} to {max(gaps):+z.0f} points. "
        + _sensitivity(contrasts),
    )


def _tested(overview: DescribedOverview, series: Series) -> dict[Cell, Contrast]:
    return {c: found for c in series.later if (found := overview.contrasts.get(Overload(c)))}


def _overload(overview: DescribedOverview, series: Series) -> Finding:
    name, first = overview.names.subject(series.name), series.baseline[0]
    has_control = overview.samples[first][0].is_control
    base = "its control" if has_control else f"its result at {_domains([first])}"
    if not (tested := _tested(overview, series)):
        return Finding(
            f"{name} cannot be compared with {base}.", "No task is scored on both sides."
        )
    clear = [cell for cell, contrast in tested.items() if contrast.significant]
    worse = [cell for cell in clear if tested[cell].difference.value < 0]
    cell = worse[0] if worse else max(tested)
    if worse and not has_control:
        claim = f"{name} is first significantly worse at {_domains([cell])} "
        claim += f"than at {_domains([first])}."
    elif worse:
        claim = f"{name} is first significantly worse than {base} at {_domains([cell])}."
    else:
        claim = f"{name} is not significantly worse than {base} up to {_domains([cell])}."
    evidence = [_change(tested[cell])]
    if cell not in clear:
        evidence.append(_sensitivity([tested[cell]]))
    if better := [cell for cell in clear if cell not in worse]:
        evidence.append(f"It is significantly better at {_domains(better)}.")
    if untested := [cell for cell in series.later if cell not in tested]:
        evidence.append(f"Nothing could be compared at {_domains(untested)}.")
    return Finding(claim, " ".join(evidence), is_key=bool(clear))


def _leader(overview: DescribedOverview, dataset: str, axis: Axis) -> Iterator[Finding]:
    """Compares the axis's leading value with each of the others.

    Picking the leader after the fact is safe, because the correction covers every pair.
    """
    leads: dict[str, dict[str, tuple[float, Contrast]]] = defaultdict(dict)
    for question, contrast in overview.contrasts.items():
        if isinstance(question, Rivals) and (question.dataset, question.axis) == (dataset, axis):
            a, b = (overview.names.value(axis, value) for value in (question.a, question.b))
            leads[b][a] = contrast.difference.value, contrast
            leads[a][b] = -contrast.difference.value, contrast
    if not leads:
        return
    leader = max(sorted(leads), key=lambda name: fmean(gap for gap, _ in leads[name].values()))
    rivals = dict(sorted(leads[leader].items()))
    level = {name: contrast for name, (_, contrast) in rivals.items() if not contrast.significant}
    ahead = [name for name, (gap, _) in rivals.items() if name not in level and gap > 0]
    behind = [name for name in rivals if name not in level and name not in ahead]
    claims = [
        f"{words} {listed(names, last)}"
        for words, names, last in (
            ("is significantly better than", ahead, "and"),
            ("is significantly worse than", behind, "and"),
            ("does not differ significantly from", list(level), "or"),
        )
        if names
    ]
    gaps = (f"{gap * 100:+z.0f} on {name} ({_p(found)})" for name, (gap, found) in rivals.items())
    evidence = f"Its lead in points: {', '.join(gaps)}."
    yield Finding(
        f"Of the {axis.plural}, {leader} {', and '.join(claims)}.",
        f"{evidence} {_sensitivity(level.values())}" if level else evidence,
        is_key=bool(ahead or behind),
    )


def _change(contrast: Contrast) -> str:
    found = contrast.difference
    facts = f"{counted(found.tasks, 'task')}, {_p(contrast)}"
    facts += f"; {contrast.unfit:,} do not fit, and count as failed" if contrast.unfit else ""
    return f"It passes {found.rate_b:.0%} against {found.rate_a:.0%} ({facts})."


def _sensitivity(contrasts: Iterable[Contrast]) -> str:
    """Says how large a gap these tests could have missed."""
    gaps = [contrast.detectable for contrast in contrasts]
    known = [gap for gap in gaps if gap is not None]
    if len(known) < len(gaps):
        return "The data cannot tell: there are too few tasks for any gap to be significant."
    points = counted(round(max(known) * 100), "point")
    return f"The data cannot tell whether there is a gap of under about {points}."


def _p(contrast: Contrast) -> str:
    return "p < 0.001" if contrast.p_corrected < 0.001 else f"p = {contrast.p_corrected:.3f}"


def _domains(cells: list[Cell]) -> str:
    *first, last = (cell.domain_count for cell in cells)
    return listed([*first, counted(last, "domain")])
