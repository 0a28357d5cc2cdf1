"""What a sweep shows, in sentences that claim no more than the tests allow."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from sweepbench.report.contrasts import Contrast, Overload, Rivals, Series
from sweepbench.report.overview import Overview, Setback
from sweepbench.report.pairing import Cell
from sweepbench.report.rates import AXES, counted, interval

_NOUNS = {axis: f"{axis}s" for axis in AXES} | {"distractor_parts": "distractor parts"}


@dataclass(frozen=True)
class Finding:
    text: str
    significant: bool = False


def find_findings(overview: Overview) -> dict[str, list[Finding]]:
    """By dataset."""
    return {dataset: list(_of_dataset(overview, dataset)) for dataset in overview.names.datasets}


def method(overview: Overview) -> str:
    intervals = "Intervals are 95% and count tasks, not runs, as the samples."
    if not overview.contrasts:
        return intervals
    return (
        f"{intervals} Findings rest on {counted(len(overview.contrasts), 'two-sided test')} "
        "on paired tasks; significant means p <= 0.05 after Holm's correction over all of them."
    )


def listed(items: Iterable[object], last: str = "and") -> str:
    *first, final = map(str, items)
    return f"{', '.join(first)} {last} {final}" if first else final


def _of_dataset(overview: Overview, dataset: str) -> Iterator[Finding]:
    if not any(rate.scored for rate in overview.rates if rate.cell.dataset == dataset):
        yield Finding("No run is scored, so there is nothing to conclude.")
    else:
        for series in overview.series:
            if series.name.dataset == dataset:
                yield _overload(overview, series) if series.later else _alone(overview, series)
        for axis in overview.names.varying:
            yield from _leader(overview, dataset, axis)
    yield from _setbacks(overview, dataset)


def _alone(overview: Overview, series: Series) -> Finding:
    name = overview.names.row(series.name)
    parts = [
        f"{r.rate:.0%} (interval {interval(r.low, r.high)}) on {counted(r.tasks, 'task')}"
        + (f" at {_domains([r.cell])}" if len(series.baseline) > 1 else "")
        + (f", with {counted(r.unscored, 'run')} left out" if r.unscored else "")
        for r in overview.rates
        if r.cell in series.baseline and r.rate is not None
    ]
    return Finding(f"{name} passes {listed(parts)}." if parts else f"{name} has no scored run.")


def _overload(overview: Overview, series: Series) -> Finding:
    name, first = overview.names.row(series.name), series.baseline[0]
    base = "its control" if overview.samples[first][0].is_control else f"at {_domains([first])}"
    tested = {c: found for c in series.later if (found := overview.contrasts.get(Overload(c)))}
    if not tested:
        return Finding(f"{name} has no task that is scored at two domain counts.")
    clear = [cell for cell, contrast in tested.items() if contrast.significant]
    worse = [cell for cell in clear if tested[cell].difference.value < 0]
    if worse:
        text = f"{name} is first significantly worse than {base} at {_domains(worse[:1])}: "
        text += f"{_change(tested[worse[0]])}."
    else:
        largest = max(tested)
        text = f"{name} is not significantly worse than {base} up to {_domains([largest])}: "
        text += f"{_change(tested[largest])}."
        if largest not in clear:
            text += f" {_blind_spot([tested[largest]])}"
    if better := [cell for cell in clear if cell not in worse]:
        text += f" It is significantly better at {_domains(better)}."
    if untested := [cell for cell in series.later if cell not in tested]:
        text += f" Nothing could be compared at {_domains(untested)}."
    return Finding(text, significant=bool(clear))


def _leader(overview: Overview, dataset: str, axis: str) -> Iterator[Finding]:
    """The value that is furthest ahead, against each other one. Every pair was tested."""
    leads: dict[str, dict[str, tuple[float, Contrast]]] = defaultdict(dict)
    for question, contrast in overview.contrasts.items():
        if isinstance(question, Rivals) and (question.dataset, question.axis) == (dataset, axis):
            a, b = (overview.names.value(axis, value) for value in (question.a, question.b))
            leads[b][a] = contrast.difference.value, contrast
            leads[a][b] = -contrast.difference.value, contrast
    if not leads:
        return
    leader = max(sorted(leads), key=lambda name: fmean(gap for gap, _ in leads[name].values()))
    ahead: list[str] = []
    behind: list[str] = []
    level = {}
    for rival, (gap, contrast) in sorted(leads[leader].items()):
        if contrast.significant:
            facts = f"by {_points(abs(gap))}, {_p(contrast)}"
            (ahead if gap > 0 else behind).append(f"{rival} ({facts})")
        else:
            level[f"{rival} ({gap * 100:+z.0f} points)"] = contrast
    sentences = [
        f"{leader} passes significantly {word} than {listed(rivals)}."
        for word, rivals in (("more", ahead), ("less", behind))
        if rivals
    ]
    if level:
        sentences.append(f"{leader} does not differ significantly from {listed(level, 'or')}.")
        sentences.append(_blind_spot(level.values()))
    text = f"Of the {_NOUNS[axis]}, over the cells that they share, {' '.join(sentences)}"
    yield Finding(text, significant=bool(ahead or behind))


def _setbacks(overview: Overview, dataset: str) -> Iterator[Finding]:
    def counts(setbacks: list[Setback], by: str) -> Counter[str]:
        total = Counter[str]()
        for setback in setbacks:
            if setback.cell.dataset == dataset:
                total[getattr(setback, by)] += setback.jobs
        return total

    if reasons := counts(overview.failures, "reason"):
        commonest = listed(f"{jobs:,} {reason}" for reason, jobs in reasons.most_common(3))
        which = ", among them" if len(reasons) > 3 else ":"
        yield Finding(f"{counted(reasons.total(), 'run')} failed{which} {commonest}.")
    if outcomes := counts(overview.left_out, "outcome"):
        parts = listed(f"{jobs:,} {outcome}" for outcome, jobs in outcomes.most_common())
        yield Finding(f"The rates leave out {counted(outcomes.total(), 'run')}: {parts}.")


def _change(contrast: Contrast) -> str:
    found = contrast.difference
    left_out = f", {counted(contrast.unscored, 'run')} left out" if contrast.unscored else ""
    facts = f"{counted(found.tasks, 'task')}, {_p(contrast)}{left_out}"
    return f"{found.rate_b:.0%} against {found.rate_a:.0%} ({facts})"


def _blind_spot(contrasts: Iterable[Contrast]) -> str:
    gaps = [contrast.detectable for contrast in contrasts]
    known = [gap for gap in gaps if gap is not None]
    if len(known) < len(gaps):
        return "The data cannot tell: there are too few tasks for any gap to be significant."
    return f"The data cannot tell a gap under about {_points(max(known))} from chance."


def _p(contrast: Contrast) -> str:
    return "p < 0.001" if contrast.p_corrected < 0.001 else f"p = {contrast.p_corrected:.3f}"


def _points(gap: float) -> str:
    return counted(round(gap * 100), "point")


def _domains(cells: list[Cell]) -> str:
    *first, last = (cell.domain_count for cell in cells)
    return listed([*first, counted(last, "domain")])
