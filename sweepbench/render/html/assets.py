"""The report's style sheets and scripts. The offline page holds them; the viewer serves them."""

from importlib.resources import files

from plotly.offline import get_plotlyjs  # type: ignore[import-untyped]

# Each in the order in which a page must load them.
STYLES = ("theme.css", "report.css")
SCRIPTS = ("plotly.js", "charts.js", "failures.js")


def read_asset(name: str) -> str:
    if name == "plotly.js":
        return str(get_plotlyjs())
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")
