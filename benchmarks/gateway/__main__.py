"""CPU that the gateway adds to a call with a short prompt: `python -m benchmarks.gateway`.

One agent on OpenAI's client runs alone, through the gateway, and through Inspect's agent_bridge,
against a server in this process that answers at once. Inspect's bridge must share a process with
the agent, so ours does too, and each figure is that process's CPU time less the agent's alone.
What Inspect spends on a sample that does nothing is also taken off its figure. Ours includes the
meter, but not the journal's write to Postgres or the limiter, which built-in agents pay too.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.cpu.__main__ import install_peers
from benchmarks.gateway import agent
from benchmarks.harness import Figures
from tests.support.provider import Provider
from tests.support.replies import call, text

TARGET_MS = 5.0


def answer(request):
    is_last = request.turn == agent.CALLS_PER_RUN - 1
    return text(agent.REPLY) if is_last else call("look_up", {"item": 1})


def ms_per_call(runs, python, module, *variant):
    with Provider(answer) as provider, tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [python, "-m", f"benchmarks.gateway.{module}", provider.url, str(runs), *variant],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(Path.cwd())},
            capture_output=True,
            text=True,
        )
    if done.returncode:
        sys.exit(f"{module} failed:\n{done.stderr[-3000:]}")
    return float(done.stdout.split()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--runs", type=int, default=60, help="of three calls each, in a round")
    parser.add_argument("--without-inspect", action="store_true")
    parser.add_argument("--peers-python", help="an environment that already has Inspect")
    options = parser.parse_args()
    measure = partial(ms_per_call, options.runs)

    def median(*harness):
        return statistics.median(measure(*harness) for _ in range(options.rounds))

    figures = Figures()
    figures.heading("CPU for one call with a short prompt")
    alone = median(sys.executable, "direct")
    figures.show("the agent alone", alone, "{:.2f} ms")
    ours = median(sys.executable, "with_sweepbench") - alone
    figures.show("added by the gateway and the meter", ours, "{:.2f} ms", under=TARGET_MS)
    if not options.without_inspect:
        python = options.peers_python or install_peers()
        idle = median(python, "with_inspect", "idle")
        theirs = median(python, "with_inspect") - idle - median(python, "direct")
        figures.show("added by Inspect's agent_bridge", theirs, "{:.2f} ms")
    figures.exit()


if __name__ == "__main__":
    main()
