"""Puts a sweep's findings, charts and failed traces into one HTML file."""

import json
from base64 import b64encode
from collections.abc import Callable
from dataclasses import is_dataclass
from datetime import UTC
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs  # type: ignore[import-untyped]

from sweepbench.analysis import numbers
from sweepbench.analysis.contrasts import Overload, Rivals
from sweepbench.analysis.findings import find_findings, method
from sweepbench.analysis.frontier import frontiers
from sweepbench.analysis.numbers import counted, interval, p_text
from sweepbench.analysis.overview import Overview, by_model, read_overview
from sweepbench.analysis.rates import read_usage
from sweepbench.db.connection import Database
from sweepbench.render.formats import destination
from sweepbench.render.html.charts import Charts
from sweepbench.render.html.failed_runs import FailedRuns, pack_failed_runs
from sweepbench.render.html.heat_map import heat_maps
from sweepbench.render.text import plain, simulated_notice
from sweepbench.spec.cell import Cell

# The page's size limit. Traces fill whatever room the rest of the page leaves.
MOST_BYTES = 9_500_000
_SCRIPTS = ("charts.js", "failures.js")


def write_html(db: Database, sweep: str, path: Path) -> None:
    overview = read_overview(db, sweep)
    cell_numbers = {cell: number for number, cell in enumerate(overview.samples)}
    with destination(path) as file:
        page = _template(overview, Charts(overview, read_usage(db, sweep)), cell_numbers)
        room = MOST_BYTES - len(page(FailedRuns(0, 0, "")).encode())
        file.write(page(pack_failed_runs(db, sweep, cell_numbers, room)))


def _template(
    overview: Overview, charts: Charts, cell_numbers: dict[Cell, int]
) -> Callable[[FailedRuns], str]:
    figures = {
        "domains": charts.by_domain_count(),
        "tokens": charts.by_prompt_tokens(),
        "classes": charts.by_class(),
        "length": charts.by_length(),
        "reasons": charts.failure_reasons(),
        "latency": charts.latency(),
        "cost": charts.by_cost(),
        "tasks": heat_maps(overview),
    }
    cells = [overview.names.whole(cell) for cell in cell_numbers]
    data = {"figures": figures, "legend": charts.legend, "cells": cells}
    scripts = [get_plotlyjs(), "\n".join(map(_read, _SCRIPTS))]
    finished = overview.last_finished_at
    values = {
        "overview": overview,
        "names": overview.names,
        "has_domain_counts": len({rate.cell.domain_count for rate in overview.rates}) > 1,
        "finished": finished and f"{finished.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
        "simulated": overview.sweep.simulated and simulated_notice(overview.rates),
        "findings": find_findings(overview),
        "method": method(overview),
        "figures": figures,
        "legend": charts.legend,
        "frontiers": frontiers(overview),
        "left_out": by_model(overview.left_out),
        "tests": [(_question(overview, q), found) for q, found in overview.contrasts.items()],
        "data": Markup(json.dumps(_for_script(data, cell_numbers)).replace("<", "\\u003c")),
        "style": Markup(_read("page.css")),
        "scripts": list(map(Markup, scripts)),
        "script_hashes": Markup(" ".join(map(_hash, scripts))),
    }
    template = _environment().get_template("page.html")
    return lambda failed: template.render(values, failed=failed)


def _question(overview: Overview, question: Overload | Rivals) -> str:
    if isinstance(question, Overload):
        return f"{overview.names.whole(question.cell)}, against its baseline"
    a, b = (overview.names.value(question.axis, name) for name in (question.a, question.b))
    return f"{question.dataset}, {b} against {a}"


def _for_script(value: Any, cell_numbers: dict[Cell, int]) -> Any:
    if isinstance(value, Cell):
        return cell_numbers.get(value)
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _for_script(item, cell_numbers) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_for_script(item, cell_numbers) for item in value]
    return _visible(value)


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for shown in (numbers.percent, numbers.dollars, numbers.milliseconds):
        environment.filters[shown.__name__] = _or_unknown(shown)
    environment.filters |= {"counted": counted, "points": numbers.points, "p_text": p_text}
    environment.globals["interval"] = interval
    return environment


def _or_unknown(shown: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda value: "unknown" if value is None else shown(value)


def _visible(value: Any) -> Any:
    """Spells out controls, such as the marks that would reorder the text around a name."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return plain(value) if is_text else value


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
