"""The viewer on a port of its own, in the test's process."""

import socket
import threading
from contextlib import contextmanager

from sweepbench.web.app import build_app
from sweepbench.web.cache import AnalysisCache
from sweepbench.web.server import server_for, url_of
from sweepbench.web.visit import Site
from tests.support.fleet import PATIENCE_SECONDS


@contextmanager
def viewer(db, redis_url="redis://unused", password=None, patience=PATIENCE_SECONDS):
    """Yields its address. By default pages wait for their analyses, however busy the machine."""
    site = Site(db, redis_url, bool(password), AnalysisCache(patience))
    server = server_for(build_app(site, password))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url_of(listener)
        finally:
            server.should_exit = True
            thread.join()
