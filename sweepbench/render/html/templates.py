"""How templates are rendered, and the report's styles and scripts, offline and in the viewer."""

from functools import partial
from importlib.resources import files
from typing import Any

from jinja2 import BaseLoader, Environment, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs  # type: ignore[import-untyped]

from sweepbench.render import numbers
from sweepbench.render.glossary import REASONS, TERMS
from sweepbench.render.text import plain

# Each in the order in which a page must load them.
STYLES = ("theme.css", "report.css")
SCRIPTS = ("plotly.js", "charts.js", "failures.js")


def environment(loader: BaseLoader) -> Environment:
    """Escapes all text, and formats figures as the terminal does."""
    made = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        finalize=visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for shown in (numbers.percent, numbers.dollars, numbers.milliseconds):
        made.filters[shown.__name__] = partial(numbers.or_unknown, shown=shown)
    made.filters |= {"counted": numbers.counted, "points": numbers.points, "p_text": numbers.p_text}
    made.filters |= {"score_text": numbers.score_text, "commas": "{:,}".format}
    made.globals |= {"interval": numbers.interval, "score_interval": numbers.score_interval}
    made.globals |= {"REASONS": REASONS, "TERMS": TERMS}
    return made


def visible(value: Any) -> Any:
    """Spells out controls, such as the marks that would reorder the text around a name."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return plain(value) if is_text else value


def read_asset(name: str) -> str:
    if name == "plotly.js":
        return str(get_plotlyjs())
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")
