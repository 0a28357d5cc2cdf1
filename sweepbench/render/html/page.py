"""A sweep's findings, charts and failed runs, as one offline file or as part of another page."""

import json
from base64 import b64encode
from dataclasses import is_dataclass
from datetime import UTC
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import PackageLoader
from markupsafe import Markup

from sweepbench.analysis.reporting.contrasts import Overload, Rivals
from sweepbench.analysis.reporting.rates import LENGTHS
from sweepbench.db.connection import Database
from sweepbench.render.causes import LONGEST_SUBJECT, main_subjects
from sweepbench.render.formats import destination
from sweepbench.render.glossary import REASONS
from sweepbench.render.html.charts import Charts, heat_maps
from sweepbench.render.html.failed_runs import FailedRuns, pack_failed_runs
from sweepbench.render.html.templates import SCRIPTS, STYLES, environment, read_asset, visible
from sweepbench.render.reporting.choices import why
from sweepbench.render.reporting.findings import find_findings, method
from sweepbench.render.reporting.goals import STOPPED_EARLY
from sweepbench.render.reporting.lead import find_lead, scope
from sweepbench.render.reporting.overview import DescribedOverview, describe_sweep
from sweepbench.render.reporting.stresses import stress_tables
from sweepbench.render.sentence import Link, Sentence
from sweepbench.render.text import plain, simulated_notice
from sweepbench.spec.grid.cell import Cell

# The page's size limit. Traces fill whatever room the rest of the page leaves.
MOST_BYTES = 9_500_000
_TEMPLATES = environment(PackageLoader(__package__, "pages"))
_TEMPLATES.globals |= {"Link": Link, "Sentence": Sentence, "why": why}
_TEMPLATES.globals |= {"main_subjects": main_subjects, "LONGEST_SUBJECT": LONGEST_SUBJECT}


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


def compile_templates() -> None:
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


class _Report:
    def __init__(self, db: Database, sweep: str, trace_url: str | None) -> None:
        self._db, self._trace_url = db, trace_url
        self.overview = overview = describe_sweep(db, sweep)
        self._cell_numbers = {cell: number for number, cell in enumerate(overview.samples)}
        charts = Charts(overview)
        figures = {
            "domains": charts.by_domain_count(),
            "tokens": charts.by_prompt_tokens(),
            "classes": charts.by_class(),
            "length": charts.by_length(),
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
            "href": self._href,
            "data": Markup(json.dumps(self._for_script(data)).replace("<", "\\u003c")),
        }

    def body(self, failed: FailedRuns) -> Markup:
        return Markup(_TEMPLATES.get_template("report.html").render(self._values, failed=failed))

    def failed_runs(self, room_bytes: int | None) -> FailedRuns:
        return pack_failed_runs(self._db, self.overview.failures, self._cell_numbers, room_bytes)

    def _href(self, link: Link) -> str:
        """`failures.js` reads a selection from the address, and opens a job's trace."""
        if link.job_id:
            return (self._trace_url or "#failures").replace("{job}", str(link.job_id))
        cells = [] if len(link.cells) == len(self._cell_numbers) else link.cells
        chosen = [("cell", self.overview.names.whole(cell)) for cell in cells]
        chosen += [("reason", link.reason), ("group", link.group)]
        return "#failures?" + urlencode([(name, plain(value)) for name, value in chosen if value])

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
    finished = overview.last_finished_at
    is_stopped = any(rate.stopped_early for rate in overview.rates)
    return {
        "overview": overview,
        "names": overview.names,
        "has_domain_counts": len({rate.cell.domain_count for rate in overview.rates}) > 1,
        "finished": finished and f"{finished.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
        "simulated": overview.sweep.simulated and simulated_notice(overview.rates),
        "stopped_early": is_stopped and STOPPED_EARLY,
        "lead": find_lead(overview),
        "scope": overview.choice and scope(overview, overview.choice),
        "has_models": len({cell.model for cell in overview.samples}) > 1,
        "findings": find_findings(overview),
        "method": method(overview),
        "stresses": stress_tables(overview),
        "tests": [(_question(overview, q), found) for q, found in overview.contrasts.items()],
    }


def _question(overview: DescribedOverview, question: Overload | Rivals) -> str:
    if isinstance(question, Overload):
        set_up, place = overview.names.set_up(question.cell), overview.names.place(question.cell)
        return f"{set_up} at {place}, against its baseline"
    a, b = (overview.names.value(question.axis, name) for name in (question.a, question.b))
    return f"{question.dataset}, {b} against {a}"


def _hash(script: str) -> str:
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
