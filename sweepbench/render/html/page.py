"""A sweep's findings, charts and failed runs, as one offline file or as part of another page."""

import json
from base64 import b64encode
from dataclasses import is_dataclass
from datetime import UTC
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import PackageLoader
from markupsafe import Markup

from sweepbench.analysis.reporting.contrasts import Overload, Rivals
from sweepbench.analysis.reporting.overview import by_model
from sweepbench.db.connection import Database
from sweepbench.db.reading.failures import read_failed_runs
from sweepbench.db.reading.rates import LENGTHS, read_usage
from sweepbench.render.formats import destination
from sweepbench.render.glossary import REASONS, TERMS
from sweepbench.render.html.assets import SCRIPTS, STYLES, read_asset
from sweepbench.render.html.charts import Charts
from sweepbench.render.html.failed_runs import FailedRuns, pack_failed_runs
from sweepbench.render.html.heat_map import heat_maps
from sweepbench.render.html.templates import environment, visible
from sweepbench.render.reporting.choices import frontiers
from sweepbench.render.reporting.findings import find_findings, method
from sweepbench.render.reporting.goals import STOPPED_EARLY
from sweepbench.render.reporting.headline import find_headline
from sweepbench.render.reporting.overview import DescribedOverview, describe_sweep
from sweepbench.render.text import simulated_notice
from sweepbench.spec.grid.cell import Cell

# The page's size limit. Traces fill whatever room the rest of the page leaves.
MOST_BYTES = 9_500_000
_MOST_LISTED = 50_000
_TEMPLATES = environment(PackageLoader(__package__, "pages"))


def write_html(db: Database, sweep: str, path: Path) -> None:
    """Write the report as one file that needs no network, with as many traces as fit."""
    report = _Report(db, sweep, trace_url=None)
    scripts = list(map(read_asset, SCRIPTS))

    def page(failed: FailedRuns) -> str:
        return _TEMPLATES.get_template("page.html").render(
            sweep=report.overview.sweep,
            body=report.body(failed),
            style=Markup("\n".join(map(read_asset, STYLES))),
            scripts=list(map(Markup, scripts)),
            script_hashes=Markup(" ".join(map(_hash, scripts))),
        )

    with destination(path) as file:
        room = MOST_BYTES - len(page(FailedRuns(0, 0, "")).encode())
        file.write(page(report.failed_runs(room)))


def report_body(db: Database, sweep: str, *, trace_url: str) -> Markup:
    """The report for a page that loads `STYLES` and `SCRIPTS` itself.

    It holds no traces. A failed run links to `trace_url`, with its id in place of `{job}`.
    """
    report = _Report(db, sweep, trace_url)
    return report.body(report.failed_runs(room_bytes=None))


class _Report:
    def __init__(self, db: Database, sweep: str, trace_url: str | None) -> None:
        self._db = db
        self.overview = overview = describe_sweep(db, sweep)
        self._cell_numbers = {cell: number for number, cell in enumerate(overview.samples)}
        charts = Charts(overview, read_usage(db, sweep))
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
        data = {
            "figures": figures,
            "legend": charts.legend,
            "cells": [overview.names.whole(cell) for cell in self._cell_numbers],
            "lengths": LENGTHS,
            "reasons": REASONS,
            "trace_url": trace_url,
        }
        self._values = _in_words(overview) | {
            "figures": figures,
            "legend": charts.legend,
            "is_offline": trace_url is None,
            "data": Markup(json.dumps(self._for_script(data)).replace("<", "\\u003c")),
        }

    def body(self, failed: FailedRuns) -> Markup:
        return Markup(_TEMPLATES.get_template("report.html").render(self._values, failed=failed))

    def failed_runs(self, room_bytes: int | None) -> FailedRuns:
        runs = read_failed_runs(self._db, self.overview.sweep.name, _MOST_LISTED)
        return pack_failed_runs(self._db, runs, self._cell_numbers, room_bytes)

    def _for_script(self, value: Any) -> Any:
        if isinstance(value, Cell):
            return self._cell_numbers.get(value)
        if is_dataclass(value):
            value = vars(value)
        if isinstance(value, dict):
            return {key: self._for_script(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._for_script(item) for item in value]
        return visible(value)


def _in_words(overview: DescribedOverview) -> dict[str, Any]:
    """What the template shows without the help of a script."""
    finished, met = overview.last_finished_at, {failure.reason for failure in overview.failures}
    is_stopped = any(rate.stopped_early for rate in overview.rates)
    return {
        "overview": overview,
        "names": overview.names,
        "has_domain_counts": len({rate.cell.domain_count for rate in overview.rates}) > 1,
        "finished": finished and f"{finished.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
        "simulated": overview.sweep.simulated and simulated_notice(overview.rates),
        "stopped_early": is_stopped and STOPPED_EARLY,
        "headline": find_headline(overview),
        "findings": find_findings(overview),
        "method": method(overview),
        "frontiers": frontiers(overview),
        "left_out": by_model(overview.left_out),
        "tests": [(_question(overview, q), found) for q, found in overview.contrasts.items()],
        "terms": TERMS,
        "reasons": {reason: meaning for reason, meaning in REASONS.items() if reason in met},
    }


def _question(overview: DescribedOverview, question: Overload | Rivals) -> str:
    if isinstance(question, Overload):
        return f"{overview.names.whole(question.cell)}, against its baseline"
    a, b = (overview.names.value(question.axis, name) for name in (question.a, question.b))
    return f"{question.dataset}, {b} against {a}"


def _hash(script: str) -> str:
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
