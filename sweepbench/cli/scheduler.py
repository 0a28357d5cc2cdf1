def scheduler() -> None:
    """Run the scheduler in the foreground. Of several, one is active and the rest stand by."""
    import signal
    import sys

    from sweepbench.cli.connect import servers_for
    from sweepbench.local.hold import await_release
    from sweepbench.scheduler.service import Scheduler
    from sweepbench.settings import Timing
    from sweepbench.system.logs import log_to_stderr

    await_release()
    service = Scheduler(servers_for("scheduler"), Timing.from_environment())
    log_to_stderr()
    # All its state is in Postgres, so it may stop anywhere, even inside a stuck statement.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    service.serve()
