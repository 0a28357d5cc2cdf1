"""How every HTML template is rendered, in the report and in the viewer."""

from collections.abc import Callable
from typing import Any

from jinja2 import BaseLoader, Environment, StrictUndefined
from markupsafe import Markup

from sweepbench.render import numbers
from sweepbench.render.scores import score_interval, score_text
from sweepbench.render.text import plain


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
        made.filters[shown.__name__] = _or_unknown(shown)
    made.filters |= {"counted": numbers.counted, "points": numbers.points, "p_text": numbers.p_text}
    made.filters["score_text"] = score_text
    made.globals |= {"interval": numbers.interval, "score_interval": score_interval}
    return made


def visible(value: Any) -> Any:
    """Spells out controls, such as the marks that would reorder the text around a name."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return plain(value) if is_text else value


def _or_unknown(shown: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda value: "unknown" if value is None else shown(value)
