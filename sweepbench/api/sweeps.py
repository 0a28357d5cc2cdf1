"""The Python API: what the commands do, returning values in place of printing them."""

import logging
import math
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy.exc import DBAPIError

from sweepbench.analysis.lookup import require_sweep
from sweepbench.analysis.query import read_view
from sweepbench.analysis.status import OUTCOMES, counts, watch, why_waiting
from sweepbench.db import sweeps
from sweepbench.db.connection import advice_on
from sweepbench.db.queue.progress import Progress, read_progress
from sweepbench.errors import SweepbenchError
from sweepbench.keys import redact
from sweepbench.loading.load import load_study, study_from_mapping
from sweepbench.local.connect import Connected, connect, would_start_workers
from sweepbench.local.launch import Launched, launch
from sweepbench.render.terminal.printing import plain
from sweepbench.scheduler.planning.estimate import Estimate, estimate
from sweepbench.scheduler.planning.plan import make_plan, missing_keys
from sweepbench.settings import DEFAULT_CONCURRENCY, DEFAULT_WORKERS, load_env_file
from sweepbench.spec.study import Overrides, Study

if TYPE_CHECKING:
    import pandas

Spec = str | os.PathLike[str] | Mapping[str, Any]

_log = logging.getLogger("sweepbench.api")


@dataclass(frozen=True)
class Sweep:
    """A sweep as it stood at one moment. `rows` and `frame` read what is stored now."""

    name: str
    state: str
    complete: bool
    simulated: bool
    # The number of jobs with each outcome, zeros included.
    outcomes: Mapping[str, int]
    # Why anything waits or is left out, and what to do about it.
    notes: tuple[str, ...]

    def rows(self, view: str = "pass_rates") -> list[dict[str, Any]]:
        """This sweep's rows of a view, such as `runs`."""
        columns, rows = self._read(view)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def frame(self, view: str = "pass_rates") -> "pandas.DataFrame":
        """The same rows as a data frame. Needs pandas."""
        try:
            import pandas
        except ImportError as error:
            raise ImportError(
                "frame() needs pandas. Run `pip install pandas`, or use rows() instead."
            ) from error
        columns, rows = self._read(view)
        return pandas.DataFrame(rows, columns=columns)

    def _read(self, view: str) -> tuple[list[str], list[list[Any]]]:
        with _session(), connect() as connected, read_view(connected.db, view, self.name) as found:
            # Decimals do not mix with floats, and pandas would keep them as objects.
            rows = [[float(v) if isinstance(v, Decimal) else v for v in row] for row in found.rows]
            return found.columns, rows


class IncompleteSweep(SweepbenchError):
    """The sweep came to rest with jobs unfinished or unscored, so its rates are not final."""

    def __init__(self, sweep: Sweep) -> None:
        super().__init__(sweep)
        self.sweep = sweep

    def __str__(self) -> str:
        heading = f"{self.sweep.name} is incomplete: {counts(self.sweep.outcomes)}."
        return "\n".join([heading, *self.sweep.notes])


def plan(
    spec: Spec,
    *,
    name: str | None = None,
    models: str | Sequence[str] = (),
    judge: str | None = None,
    max_tasks: int | None = None,
    fresh: bool = False,
    workers: int = DEFAULT_WORKERS,
    concurrency: int = DEFAULT_CONCURRENCY,
) -> Estimate:
    """Validate a spec and estimate its jobs, cost and time. Calls no model, needs no server."""
    _check_slots(workers, concurrency)
    with _session():
        planned = make_plan(_study(spec, name, models, judge, max_tasks, fresh))
        notices = [*planned.notices, *map(str, missing_keys(planned))]
        return replace(estimate(planned, workers * concurrency), notices=notices)


def run(
    spec: Spec,
    *,
    name: str | None = None,
    models: str | Sequence[str] = (),
    judge: str | None = None,
    max_tasks: int | None = None,
    fresh: bool = False,
    workers: int = DEFAULT_WORKERS,
    concurrency: int = DEFAULT_CONCURRENCY,
    allow_incomplete: bool = False,
) -> Sweep:
    """Submit a spec and wait for it. An interrupt pauses it, and running it again resumes it."""
    _check_slots(workers, concurrency)
    with _session():
        study = _study(spec, name, models, judge, max_tasks, fresh)
        with launch(study, workers=workers, concurrency=concurrency) as launched:
            connected, sweep_id = launched.connected, launched.submitted.sweep_id
            try:
                _announce(launched)
                sweep = _follow(connected, sweep_id, math.inf)
            except KeyboardInterrupt:
                sweeps.pause_if_active(connected.db, sweep_id)
                _warn(f"Interrupted: {study.spec.name} is paused. Run it by that name to go on.")
                raise
    return _checked(sweep, allow_incomplete)


def submit(
    spec: Spec,
    *,
    name: str | None = None,
    models: str | Sequence[str] = (),
    judge: str | None = None,
    max_tasks: int | None = None,
    fresh: bool = False,
    workers: int = DEFAULT_WORKERS,
    concurrency: int = DEFAULT_CONCURRENCY,
) -> Sweep:
    """Submit a spec and return at once. A local stack then runs until `sweepbench down`."""
    _check_slots(workers, concurrency)
    with _session():
        study = _study(spec, name, models, judge, max_tasks, fresh)
        with launch(study, workers=workers, concurrency=concurrency, keep=True) as launched:
            _announce(launched)
            connected = launched.connected
            return _sweep(connected, read_progress(connected.db, launched.submitted.sweep_id))


def wait(
    sweep: Sweep | str, *, timeout_seconds: float | None = None, allow_incomplete: bool = False
) -> Sweep:
    """Wait until a sweep comes to rest. A TimeoutError or an interrupt does not pause it."""
    deadline = math.inf if timeout_seconds is None else time.monotonic() + timeout_seconds
    with _session(), ExitStack() as stack:
        connected = stack.enter_context(connect())
        sweep_id = _id_of(connected, sweep)
        progress = read_progress(connected.db, sweep_id)
        if progress.state == "active" and progress.unfinished and would_start_workers():
            connected = stack.enter_context(connect(workers=DEFAULT_WORKERS))
        return _checked(_follow(connected, sweep_id, deadline), allow_incomplete)


def status(sweep: Sweep | str) -> Sweep:
    """A stored sweep as it stands now, whoever submitted it."""
    with _session(), connect() as connected:
        return _sweep(connected, read_progress(connected.db, _id_of(connected, sweep)))


@contextmanager
def _session() -> Iterator[None]:
    """What the command line does around each command."""
    load_env_file(Path.cwd())
    try:
        yield
    except DBAPIError as error:
        if (message := advice_on(error)) is None:
            raise
        raise SweepbenchError(message) from None


def _check_slots(workers: int, concurrency: int) -> None:
    for argument, value in {"workers": workers, "concurrency": concurrency}.items():
        if value < 1:
            raise SweepbenchError(f"{argument} is {value}. Use 1 or more.")


def _study(
    spec: Spec,
    name: str | None,
    models: str | Sequence[str],
    judge: str | None,
    max_tasks: int | None,
    fresh: bool,
) -> Study:
    listed = (models,) if isinstance(models, str) else tuple(models)
    if not all(isinstance(model, str) for model in (*listed, judge or "")):
        raise SweepbenchError(
            "models= and judge= take names, such as 'provider/model'. "
            "Describe a model in full in the spec itself."
        )
    overrides = Overrides(name=name, models=listed, judge=judge, max_tasks=max_tasks, fresh=fresh)
    if isinstance(spec, Mapping):
        return study_from_mapping(spec, Path.cwd(), overrides)
    return load_study(os.fspath(spec), overrides)


def _id_of(connected: Connected, sweep: Sweep | str) -> int:
    return require_sweep(connected.db, sweep if isinstance(sweep, str) else sweep.name).id


def _announce(launched: Launched) -> None:
    submitted = launched.submitted
    for notice in launched.notices:
        _warn(notice)
    if not (submitted.is_new or submitted.has_work or submitted.added_jobs):
        _warn(
            f"Nothing ran: {submitted.name} was already finished, so these are its stored "
            "results. Pass fresh=True to measure again."
        )


def _follow(connected: Connected, sweep_id: int, deadline: float) -> Sweep:
    last_summary = ""
    for progress in watch(connected.db, sweep_id, connected.logs, _warn):
        if (summary := f"{progress.sweep}: {counts(progress.jobs)}") != last_summary:
            _log.info("%s", last_summary := summary)
        if time.monotonic() > deadline and not progress.at_rest:
            notes = _sweep(connected, progress).notes
            raise TimeoutError("\n".join([f"Gave up waiting for {summary}.", *notes]))
    return _sweep(connected, progress)


def _sweep(connected: Connected, progress: Progress) -> Sweep:
    jobs = progress.jobs
    return Sweep(
        name=progress.sweep,
        state=progress.state,
        complete=progress.complete,
        simulated=progress.simulated,
        outcomes={outcome: jobs[outcome] for outcome in OUTCOMES},
        notes=tuple(why_waiting(progress, connected.servers.redis_url)),
    )


def _checked(sweep: Sweep, allow_incomplete: bool) -> Sweep:
    if not (sweep.complete or allow_incomplete):
        raise IncompleteSweep(sweep)
    return sweep


def _warn(text: str) -> None:
    _log.warning("%s", plain(redact(text)))
