"""The viewer's templates, on top of the report's, and the files that its pages load."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from sweepbench.render.html.templates import SCRIPTS, STYLES, environment, read_asset
from sweepbench.render.status import OUTCOMES
from sweepbench.render.text import SIMULATED, plain
from sweepbench.render.trace import PROMPTS_SENT

_OWN_FILES = ("viewer.css", "viewer.js")
STATIC_FILES = (*_OWN_FILES, *STYLES, *SCRIPTS)


def render(template: str, values: Mapping[str, Any]) -> str:
    return _environment().get_template(template).render(values)


def address(path: str, query: Mapping[str, object] | None = None, /, **more: object) -> str:
    """A page's address. Values that are None or empty are left out."""
    given = {**(query or {}), **more}
    encoded = urlencode({name: value for name, value in given.items() if value not in (None, "")})
    return f"{path}?{encoded}" if encoded else path


@cache
def static_file(name: str) -> bytes:
    if name in _OWN_FILES:
        return files(__package__).joinpath("static", name).read_bytes()
    return read_asset(name).encode()


@cache
def _static_address(name: str) -> str:
    """It changes with the content, so browsers may keep the file for good."""
    return address(f"/static/{name}", v=sha256(static_file(name)).hexdigest()[:12])


def _moment(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def _highlighted(text: str, phrase: str | None) -> Markup:
    if not phrase:
        return escape(plain(text))
    parts = re.split(f"({re.escape(plain(phrase))})", plain(text), flags=re.IGNORECASE)
    return Markup().join(
        Markup("<mark>{}</mark>").format(part) if place % 2 else part
        for place, part in enumerate(parts)
    )


@cache
def _environment() -> Environment:
    templates = environment(PackageLoader(__package__))
    templates.filters |= {"moment": _moment, "duration": _duration, "highlighted": _highlighted}
    templates.globals |= {"address": address, "static": _static_address}
    templates.globals |= {"STYLES": STYLES, "SCRIPTS": SCRIPTS}
    templates.globals |= {
        "SIMULATED": SIMULATED,
        "OUTCOMES": OUTCOMES,
        "PROMPTS_SENT": PROMPTS_SENT,
    }
    return templates
