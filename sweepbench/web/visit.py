"""One request, with all that a page needs in order to answer it."""

import getpass
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from sweepbench.analysis.lookup import require_sweep
from sweepbench.db.connection import Database
from sweepbench.db.reading.sweeps import FoundSweep, last_change
from sweepbench.errors import SweepbenchError
from sweepbench.web.cache import AnalysisCache
from sweepbench.web.rendering import render

T = TypeVar("T")

_AUTHOR_COOKIE = "sweepbench_author"
_YEAR_SECONDS = 365 * 24 * 3600
_MOST_DIGITS = 18


@dataclass(frozen=True)
class Site:
    db: Database
    redis_url: str
    # True if others may use it, whose names are not the login name of this process.
    is_shared: bool = False
    cache: AnalysisCache = field(default_factory=AnalysisCache)


class Visit:
    def __init__(self, site: Site, request: Request, form: Mapping[str, str]) -> None:
        self.site, self.db, self.request, self.form = site, site.db, request, form
        self.query = {name: value for name, value in request.query_params.items() if value}
        self._outdated_since: datetime | None = None

    @cached_property
    def sweep(self) -> FoundSweep:
        return require_sweep(self.db, self.query.get("sweep", ""))

    def number(self, name: str) -> int | None:
        """A whole number in the address."""
        text = (self.query | self.request.path_params).get(name)
        if text is not None and not (text.isdecimal() and len(text) <= _MOST_DIGITS):
            raise SweepbenchError(f"`{name}` must be a whole number, and is {text!r}.")
        return None if text is None else int(text)

    def cached(
        self,
        key: Hashable,
        sweeps: Sequence[str] | None,
        work_out: Callable[[], T],
        *,
        is_aside: bool = False,
    ) -> T:
        """Kept until one of the sweeps changes. With None, it is worked out for each visit."""
        version = object() if sweeps is None else last_change(self.db, sweeps)
        found = self.site.cache.get(key, version, work_out, is_aside=is_aside)
        self._outdated_since = self._outdated_since or found.outdated_since
        return found.value

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        shared = {"sweep": None, "outdated_since": self._outdated_since, "query": self.query}
        shared_and_own = {**shared, "path": self.request.url.path, **values}
        return HTMLResponse(render(template, shared_and_own), status)

    @property
    def usual_author(self) -> str:
        remembered = unquote(self.request.cookies.get(_AUTHOR_COOKIE, ""))
        return remembered or ("" if self.site.is_shared else getpass.getuser())

    @property
    def author(self) -> str:
        if not (name := self.form.get("author", "").strip()):
            raise SweepbenchError("Give your name, so that others can see whose label it is.")
        return name

    def after_writing(self, address: str) -> Response:
        """Sends the browser on, so that reloading or going back does not write again."""
        response = RedirectResponse(address, 303)
        if name := self.form.get("author", "").strip():
            response.set_cookie(
                _AUTHOR_COOKIE, quote(name), _YEAR_SECONDS, httponly=True, samesite="strict"
            )
        return response
