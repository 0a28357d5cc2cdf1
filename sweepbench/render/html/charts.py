"""What each chart and heat map shows. The page's script only draws it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean, median
from typing import Literal

from sweepbench.analysis.cells import MODEL
from sweepbench.analysis.comparing.gaps import latency_p95, mean_cost
from sweepbench.analysis.reporting.rates import LENGTHS
from sweepbench.db.reading.rates import CellRate
from sweepbench.db.reading.samples import Sample
from sweepbench.render.numbers import counted, dollars, interval, listed, milliseconds, percent
from sweepbench.render.reporting.overview import DescribedOverview
from sweepbench.spec.grid.cell import Axis, Cell

# More lines than this in one chart cannot be told apart, so further axes get charts of their own.
_MOST_LINES = 6
# Values that span more than this factor get a logarithmic axis.
_WIDE_RANGE = 8
# Prompt sizes within this factor of each other count as one size.
_SAME_SIZE = 1.25
_MOST_CLASS_CHARTS = 12
_MOST_TASKS = 60


@dataclass(frozen=True)
class ChartAxis:
    title: str
    unit: Literal["rate", "count", "dollars", "ms"] = "count"
    # If given, a point's value is an index into this list.
    categories: list[str] | None = None
    # True if the categories are the names of the lines.
    is_of_lines: bool = False
    log: bool = False
    # Set where two charts must share a scale.
    top: float | None = None


@dataclass(frozen=True)
class Point:
    # None is unknown, and breaks the line.
    x: float | None
    y: float | None
    tip: list[str]
    # A click lists the failed runs of these cells.
    cells: list[Cell]
    low: float | None = None
    high: float | None = None
    # Drawn hollow.
    stopped_early: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    x: ChartAxis
    y: ChartAxis
    # Each line's points, by the line's index in the legend.
    lines: dict[int, list[Point]]
    note: str = ""
    # Set if it shows only one group of each cell's tasks, as "class:NAME" or "length:KEY".
    group: str = ""

    @property
    def is_empty(self) -> bool:
        return all(p.x is None or p.y is None for line in self.lines.values() for p in line)


# The cells of each line in one chart, by the line's index in the legend.
_Panel = dict[int, list[Cell]]
_RATE = ChartAxis("Pass rate", "rate")


class Charts:
    """Lays a sweep's series out as lines in panels, the same way in every chart."""

    def __init__(self, overview: DescribedOverview) -> None:
        self._overview, self._names = overview, overview.names
        self._rates = {rate.cell: rate for rate in overview.rates}
        scored = {c: [s for s in samples if s.scored] for c, samples in overview.samples.items()}
        self._costs = {cell: mean_cost(samples) for cell, samples in scored.items()}
        self._latencies = {
            "p50": {cell: _latency_p50(samples) for cell, samples in scored.items()},
            "p95": {cell: latency_p95(samples) for cell, samples in scored.items()},
        }
        line_axes = self._line_axes()
        panel_axes = [axis for axis in self._names.varying if axis not in line_axes]
        self.legend = sorted({self._names.along(s.name, line_axes) for s in overview.series})
        self._panels: dict[str, _Panel] = defaultdict(dict)
        for series in overview.series:
            title = _joined(series.name.dataset, self._names.spelled(series.name, panel_axes))
            line = self.legend.index(self._names.along(series.name, line_axes))
            cells = [cell for cell in series.baseline + series.later if cell in self._rates]
            self._panels[title][line] = sorted(cells, key=lambda cell: cell.domain_count)

    def by_domain_count(self) -> list[Chart]:
        return [self._rate_chart(title, panel, self._rates) for title, panel in self._each()]

    def by_prompt_tokens(self) -> list[Chart]:
        """Leaves out a chart whose prompts are all of one size."""
        axis = ChartAxis("Tokens in the first request (median)")
        charts = self._against(
            axis, lambda c: self._rates[c].prompt_tokens, "{:,.0f} tokens".format
        )
        return [c for c in charts if (xs := _xs(c.lines)) and max(xs) > min(xs) * _SAME_SIZE]

    def by_cost(self) -> list[Chart]:
        """Leaves out a chart in which nothing is known to cost anything."""
        axis = ChartAxis("The agent's cost per run", "dollars")
        charts = self._against(axis, self._costs.get, lambda cost: f"{dollars(cost)} a run")
        return [chart for chart in charts if any(_xs(chart.lines))]

    def by_class(self) -> list[Chart]:
        charts = self._by_group(self._overview.by_class, "class", str)
        return list(islice(charts, _MOST_CLASS_CHARTS))

    def by_length(self) -> list[Chart]:
        rates = sorted(self._overview.by_length, key=lambda rate: rate.group)
        return list(self._by_group(rates, "length", LENGTHS.__getitem__))

    def latency(self) -> list[Chart]:
        charts = [
            self._latency_chart(title, panel, percentile)
            for title, panel in self._each()
            for percentile in ("p50", "p95")
        ]
        return [chart for chart in charts if chart.y.top]

    def _by_group(
        self, rates: list[CellRate], kind: str, heading: Callable[[str], str]
    ) -> Iterator[Chart]:
        """A chart for each group of tasks. A panel with one group would only repeat its chart."""
        for title, panel in self._each():
            cells, groups = _cells(panel), defaultdict[str, dict[Cell, CellRate]](dict)
            for rate in rates:
                if rate.cell in cells:
                    groups[rate.group][rate.cell] = rate
            if len(groups) > 1:
                for group, of_group in groups.items():
                    chart = self._rate_chart(f"{title}: {heading(group)}", panel, of_group)
                    yield replace(chart, group=f"{kind}:{group}")

    def _each(self) -> list[tuple[str, _Panel]]:
        return sorted(self._panels.items())

    def _line_axes(self) -> list[Axis]:
        """The axes whose values become lines. Each other axis gets a chart for each value."""
        axes = self._names.varying[:1] or [MODEL]
        for axis in self._names.varying[1:]:
            lines = {self._names.along(s.name, [*axes, axis]) for s in self._overview.series}
            if len(lines) <= _MOST_LINES:
                axes.append(axis)
        return axes

    def _rate_chart(self, title: str, panel: _Panel, rates: Mapping[Cell, CellRate]) -> Chart:
        shown = {n: [cell for cell in cells if cell in rates] for n, cells in panel.items()}
        chart = self._along_counts(title, shown, _RATE, lambda c: self._rate_point(rates[c]))
        return _with_left_out(chart, rates)

    def _latency_chart(self, title: str, panel: _Panel, percentile: str) -> Chart:
        def point(cell: Cell) -> Point:
            value = self._latencies[percentile][cell]
            tip = [self._names.whole(cell), f"{percentile}: {milliseconds(value)}"]
            return Point(None, value, tip, [cell])

        slowest = max((self._latencies["p95"][cell] or 0 for cell in _cells(panel)), default=0)
        axis = ChartAxis(f"{percentile} latency", "ms", top=slowest or None)
        return self._along_counts(f"{title}: {percentile}", panel, axis, point)

    def _along_counts(
        self, title: str, panel: _Panel, y: ChartAxis, point: Callable[[Cell], Point]
    ) -> Chart:
        counts = sorted({cell.domain_count for cell in _cells(panel)})
        if len(counts) == 1:  # Then each line is one point, and the axis can name it.
            x = ChartAxis("", categories=[self.legend[line] for line in panel], is_of_lines=True)
        else:
            x = ChartAxis("Domains in the prompt", categories=list(map(str, counts)))
        lines = {
            line: [
                replace(point(c), x=place if x.is_of_lines else counts.index(c.domain_count))
                for c in cells
            ]
            for place, (line, cells) in enumerate(panel.items())
        }
        return Chart(title, x, y, lines, self._unknown(lines))

    def _against(
        self, x: ChartAxis, value: Callable[[Cell], float | None], words: Callable[[float], str]
    ) -> list[Chart]:
        def point(cell: Cell) -> Point:
            found, at = self._rate_point(self._rates[cell]), value(cell)
            return found if at is None else replace(found, x=at, tip=[*found.tip, words(at)])

        charts = []
        for title, panel in self._each():
            lines = {line: list(map(point, cells)) for line, cells in panel.items()}
            known = _xs(lines)
            is_wide = bool(known) and 0 < min(known) < max(known) / _WIDE_RANGE
            axis = replace(x, title=f"{x.title}, log scale", log=True) if is_wide else x
            chart = Chart(title, axis, _RATE, lines, self._unknown(lines))
            charts.append(_with_left_out(chart, self._rates))
        return charts

    def _rate_point(self, rate: CellRate) -> Point:
        tip = [
            self._names.whole(rate.cell),
            f"{percent(rate.rate)} pass, interval {interval(rate.low, rate.high)}",
            f"{counted(rate.scored, 'run')} scored, {rate.unscored:,} left out",
            *(["stopped early by the goal"] if rate.stopped_early else []),
        ]
        return Point(None, rate.rate, tip, [rate.cell], rate.low, rate.high, rate.stopped_early)

    def _unknown(self, lines: dict[int, list[Point]]) -> str:
        parts = []
        for line, points in sorted(lines.items()):
            counts = [p.cells[0].domain_count for p in points if p.x is None or p.y is None]
            if counts and len(counts) == len(points):
                parts.append(self.legend[line])
            elif counts:
                at = listed([*counts[:-1], counted(counts[-1], "domain")])
                parts.append(f"{self.legend[line]} at {at}")
        return f"Unknown, so not drawn: {'; '.join(parts)}." if parts else ""


def _with_left_out(chart: Chart, rates: Mapping[Cell, CellRate]) -> Chart:
    points = [point for line in chart.lines.values() for point in line]
    runs = sum(rates[point.cells[0]].unscored for point in points)
    hollow = "Hollow points were stopped early. " if any(p.stopped_early for p in points) else ""
    note = f"{counted(runs, 'run')} left out. {hollow}{chart.note}".strip()
    return replace(chart, note=note) if runs or hollow else chart


def _latency_p50(samples: list[Sample]) -> float | None:
    latencies = [latency for sample in samples for latency in sample.latencies_ms]
    return median(latencies) if latencies else None


def _xs(lines: dict[int, list[Point]]) -> list[float]:
    return [point.x for points in lines.values() for point in points if point.x is not None]


def _cells(panel: _Panel) -> set[Cell]:
    return {cell for cells in panel.values() for cell in cells}


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Column:
    cell: Cell
    group: str
    domain_count: int


@dataclass(frozen=True)
class HeatMap:
    dataset: str
    # Hardest first. Those with no scored run come last.
    tasks: list[str]
    tasks_left_out: int
    columns: list[Column]
    # By task and column: runs passed, scored and left out. None where the cell lacks the task.
    counts: list[list[tuple[int, int, int] | None]]


def heat_maps(overview: DescribedOverview) -> list[HeatMap]:
    return [_heat_map(overview, dataset) for dataset in overview.names.datasets]


def _heat_map(overview: DescribedOverview, dataset: str) -> HeatMap:
    cells = [cell for cell in overview.samples if cell.dataset == dataset]
    names = overview.names
    columns = [Column(cell, names.along(cell, names.axes), cell.domain_count) for cell in cells]
    columns.sort(key=lambda column: (column.group, column.domain_count))
    by_task = [{one.task_id: one for one in overview.samples[column.cell]} for column in columns]

    def ease(task: str) -> tuple[bool, float, str]:
        rates = [s.passed / s.scored for own in by_task if (s := own.get(task)) and s.scored]
        return not rates, fmean(rates or [0]), task

    tasks = sorted({task for own in by_task for task in own}, key=ease)
    counts = [[_counts(own.get(task)) for own in by_task] for task in tasks[:_MOST_TASKS]]
    return HeatMap(dataset, tasks[:_MOST_TASKS], len(tasks[_MOST_TASKS:]), columns, counts)


def _counts(sample: Sample | None) -> tuple[int, int, int] | None:
    return None if sample is None else (sample.passed, sample.scored, sample.unscored)
