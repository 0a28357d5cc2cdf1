"""Shows a sweep from its submit to its results."""

import shlex
import signal
import time
from collections.abc import Callable
from urllib.parse import urlencode

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from sweepbench.cli.console import tell
from sweepbench.db import sweeps
from sweepbench.db.queue.progress import Progress, read_progress
from sweepbench.errors import Exit
from sweepbench.local.connect import Connected
from sweepbench.local.launch import Launched
from sweepbench.render.status import counts, missing_services, needs_attention, retry_advice, watch
from sweepbench.render.terminal.summary import print_summary

# A log file gets a line now and then in place of the bar, and seldom one that says nothing new.
_SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_EQUAL_LINES = 60


def announce(launched: Launched) -> None:
    submitted, connected = launched.submitted, launched.connected
    for notice in launched.notices:
        tell(f"Warning: {notice}")
    if submitted.is_new:
        tell(f"Submitted {submitted.name}: {submitted.added_jobs:,} jobs.")
    elif submitted.has_work or submitted.added_jobs:
        tell(f"Resumed {submitted.name}: {submitted.added_jobs:,} jobs added.")
    else:
        progress = read_progress(connected.db, submitted.sweep_id)
        made = progress.last_finished_at
        when = f" Its results were made {made.astimezone():%Y-%m-%d %H:%M %Z}." if made else ""
        advice = retry_advice(progress) or "Use --fresh to measure again."
        tell(f"Nothing ran: {submitted.name} was already finished.{when} {advice}")
    if submitted.has_work and connected.logs is None:
        for note in missing_services(read_progress(connected.db, submitted.sweep_id)):
            tell(note)
    if connected.viewer_url:
        tell(f"Viewer: {connected.viewer_url}/progress?{urlencode({'sweep': submitted.name})}")
    if connected.flower_url:
        tell(f"Flower: {connected.flower_url}")


def follow(launched: Launched) -> Exit:
    db, submitted = launched.connected.db, launched.submitted
    stop_on_signals(launched.connected)
    try:
        announce(launched)
        progress = show_progress(launched)
    except OSError:
        # The terminal has closed. The progress bar finds that out as it tidies up, and its error
        # then takes the place of the interrupt.
        if launched.connected.logs:
            sweeps.pause_if_active(db, submitted.sweep_id)
        raise KeyboardInterrupt from None
    except KeyboardInterrupt:
        sweeps.pause_if_active(db, submitted.sweep_id)
        tell(
            f"Interrupted: {submitted.name} is paused, and replies on their way are kept. To go "
            f"on, run the same command again (with `--name {shlex.quote(submitted.name)}` in "
            f"place of any --fresh), or `sweepbench resume {shlex.quote(submitted.name)}`."
        )
        raise
    print_summary(db, submitted.name)
    for note in needs_attention(progress):
        tell(note)
    if launched.connected.logs:
        # The local stack's viewer stops with this command, unless `up` started it.
        tell("To read the runs in a browser: `sweepbench view`.")
    return Exit.DONE if progress.complete else Exit.INCOMPLETE


def stop_on_signals(connected: Connected) -> None:
    if connected.logs:
        # Left active, the sweep would spend again as soon as any command started local workers.
        for ending in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(ending) == signal.SIG_DFL:
                signal.signal(ending, signal.default_int_handler)


def show_progress(launched: Launched, on_new_jobs: Callable[[], None] = lambda: None) -> Progress:
    """`on_new_jobs` is called at the start, and whenever the sweep has grown."""
    console = Console(stderr=True)
    counts_column = TextColumn("{task.description}")
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), counts_column
    connected, total = launched.connected, 0
    last_line, told_at = "", time.monotonic()
    with Bar(*columns, console=console, refresh_per_second=2) as bar:
        row = bar.add_task("starting")
        for progress in watch(connected.db, launched.submitted.sweep_id, connected.logs, tell):
            if progress.jobs.total() > total:
                on_new_jobs()
            total, summary = progress.jobs.total(), counts(progress.jobs)
            bar.update(row, total=total, completed=total - progress.unfinished, description=summary)
            pause = _SECONDS_BETWEEN_EQUAL_LINES if summary == last_line else _SECONDS_BETWEEN_LINES
            if not console.is_terminal and time.monotonic() - told_at > pause:
                last_line, told_at = summary, time.monotonic()
                tell(summary)
    return progress
