"""CPU per run, side by side: `python -m benchmarks.cpu`. Linux only.

Each harness runs on one core, against a server in this process that answers at once. The CPU time
of all its processes is read when the server has seen the warm-up and again at the end of the
measured runs, while more are still to come, so start-up and shutdown are left out of the figure.
"""

import argparse
import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from platformdirs import user_cache_path

from benchmarks.cpu import with_sweepbench, workload
from benchmarks.harness import Figures
from tests.support.provider import Provider
from tests.support.replies import call, text, verdicts
from tests.support.trace_sink import trace_sink

# The last is LangSmith with its tracer's output dropped unread, which its docs do not offer.
HARNESSES = ("sweepbench", "inspect", "langsmith", "langsmith-muted")
# How many times less CPU sweepbench must take than each peer.
TARGETS = {"inspect": {"small": 5, "large": 30}, "langsmith": {"small": 2, "large": 2}}
CONCURRENCY = 10
SPARE_RUNS = 3 * CONCURRENCY
# The slow harnesses need fewer runs for a steady figure.
MEASURED_RUNS = {"sweepbench": 600, "inspect": 60, "langsmith": 120, "langsmith-muted": 120}
PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Measurement:
    ms_per_run: float
    start_up_seconds: float
    ms_by_process: dict


def answer(request):
    if request.criteria:
        return verdicts(True)
    if request.model == "judge" and "response_format" in request.body:
        return text(json.dumps({"reason": "It does.", "passed": True}))
    if request.model == "judge":
        return text("It does.\n\nGRADE: C")
    if request.role == "agent" and request.turn < len(workload.CALLED_TOOLS):
        return call(workload.CALLED_TOOLS[request.turn], {"item": 1, "warehouse": "north"})
    return text(workload.REPLY)


def cpu_by_process():
    """Seconds, over all descendants and the children that they have outlived."""
    seconds = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            services = {"worker", "scheduler", "flower"} & set(process.cmdline())
            name = services.pop() if services else process.name()
            seconds[name] = seconds.get(name, 0) + sum(process.cpu_times()[:4])
    return seconds


def measure(harness, case, peers_python):
    measured = MEASURED_RUNS[harness]
    runs = measured + 2 * SPARE_RUNS
    start, end = (n * workload.REQUESTS_PER_RUN for n in (SPARE_RUNS, SPARE_RUNS + measured))
    readings, counted, lock = {}, 0, threading.Lock()

    def script(request):
        nonlocal counted
        with lock:
            counted += request.role != "probe"
            if counted in (1, start, end) and counted not in readings:
                readings[counted] = cpu_by_process()
        provider.requests.clear()
        provider.requests.append(request)
        return answer(request)

    with (
        Provider(script) as provider,
        trace_sink() as (sink, _),
        tempfile.TemporaryDirectory() as name,
    ):
        folder = Path(name)
        if harness == "sweepbench":
            command = with_sweepbench.command(folder, provider.url, case, runs, CONCURRENCY)
        else:
            peer, *variant = harness.split("-")
            arguments = [provider.url, case, str(runs), str(CONCURRENCY), *variant]
            command = [peers_python, "-m", f"benchmarks.cpu.with_{peer}", *arguments]
        ours = ("SWEEPBENCH_", "LANGSMITH_", "LANGCHAIN_", "OPENAI_")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        environment |= {"SWEEPBENCH_HOME": f"{name}/home", "PYTHONPATH": str(Path.cwd())}
        environment |= {"LANGSMITH_ENDPOINT": sink, "LANGSMITH_API_KEY": "unused"}
        core = str(max(os.sched_getaffinity(0)))
        done = subprocess.run(
            ["taskset", "-c", core, *command], cwd=folder, env=environment, capture_output=True
        )
    if done.returncode or counted != runs * workload.REQUESTS_PER_RUN:
        sys.exit(
            f"{harness} made {counted} requests for {runs} runs:\n{done.stderr.decode()[-3000:]}"
        )
    if harness == "sweepbench" and b"100.0%" not in done.stdout:
        sys.exit(f"sweepbench did not pass every run:\n{done.stdout.decode()}")
    by_process = {
        name: (seconds - readings[start].get(name, 0)) * 1000 / measured
        for name, seconds in readings[end].items()
    }
    return Measurement(sum(by_process.values()), sum(readings[1].values()), by_process)


def install_peers():
    folder = user_cache_path("sweepbench") / "benchmark-peers"
    python = str(folder / "bin" / "python")
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pins = Path(__file__).with_name("peers.txt")
    subprocess.run([python, "-m", "pip", "install", "-q", "-r", pins], check=True)
    return python


def show(figures, case, rounds):
    ms = {h: statistics.median(r[h].ms_per_run for r in rounds) for h in rounds[0]}
    for harness, median in ms.items():
        each = ", ".join(f"{r[harness].ms_per_run:.1f}" for r in rounds)
        figures.show(f"{harness}, a run ({each})", median, "{:.1f} ms")
        if harness == "sweepbench":
            for name, part in rounds[-1][harness].ms_by_process.items():
                figures.show(f"  of which {name}, in the last round", part, "{:.1f} ms")
        elif "sweepbench" in ms:
            ratio, target = median / ms["sweepbench"], TARGETS.get(harness, {}).get(case)
            figures.show(f"{harness}, {case}, times ours", ratio, "{:.2f}", at_least=target)
        start_up = statistics.median(r[harness].start_up_seconds for r in rounds)
        figures.show(f"{harness}, start-up", start_up, "{:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=HARNESSES, default=HARNESSES)
    parser.add_argument("--cases", nargs="+", choices=workload.CASES, default=list(workload.CASES))
    parser.add_argument("--peers-python", help="an environment that already has peers.txt")
    options = parser.parse_args()
    has_peers = set(options.only) != {"sweepbench"}
    peers_python = options.peers_python or (install_peers() if has_peers else None)
    # The local stack detaches from the command that starts it, and must still be counted.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    figures = Figures()
    for case in options.cases:
        figures.heading(f"The {case} case")
        rounds = [
            {harness: measure(harness, case, peers_python) for harness in options.only}
            for _ in range(options.rounds)
        ]
        show(figures, case, rounds)
    figures.exit()


if __name__ == "__main__":
    main()
