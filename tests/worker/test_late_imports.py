"""The first jobs of a new worker may need one library at the same moment, by different modules."""

import subprocess
import sys

import pytest

# Prints how often the importing of modules passed from one thread to the other.
_FIRST_JOBS = """
import itertools, sys, threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import MagicMock, patch

from sweepbench.agents.gateway import access
from sweepbench.environments.registry import environment_for

importers = []

class Witness:
    def find_spec(self, name, *_):
        if name.startswith(("sweepbench.", "mcp")):
            importers.append(threading.get_ident())

def open_gateway():
    with patch.object(access, "ServedRun"), access.open_gateway(MagicMock()):
        pass

sys.meta_path.insert(0, Witness())
with ThreadPoolExecutor() as pool:
    for job in [pool.submit(open_gateway), pool.submit(environment_for, MagicMock(start_state={}))]:
        job.result()
print(len(list(itertools.groupby(importers))) - 1)
"""


@pytest.mark.slow
def test_the_gateway_and_an_mcp_domain_load_the_sdk_in_turn():
    done = subprocess.run([sys.executable, "-c", _FIRST_JOBS], capture_output=True, text=True)
    assert done.stdout == "1\n", done.stderr
