"""CPU time and peak memory of `import traces`.

    python -m benchmarks.traces [--traces N]

Each trace is a conversation of its own, so every one becomes a task. Half have two model calls and
half have four. Sixteen conversations at a time are interleaved, as a server's are.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import zip_longest
from pathlib import Path

from benchmarks.harness import MB, Figures
from tests.support.traces import as_otlp, look_up, refund

AT_ONCE = 16


def lines(traces):
    for start in range(0, traces, AT_ONCE):
        numbers = range(start, min(start + AT_ONCE, traces))
        spans = [as_otlp((look_up, refund)[n % 2](n), f"{n:032x}") for n in numbers]
        yield from (json.dumps(span) for step in zip_longest(*spans) for span in step if span)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traces", type=int, default=100_000)
    traces, figures = parser.parse_args().traces, Figures()
    with tempfile.TemporaryDirectory(prefix="sweepbench-benchmark-") as folder:
        file, out = Path(folder) / "spans.jsonl", Path(folder) / "out"
        with file.open("w") as opened:
            opened.writelines(f"{line}\n" for line in lines(traces))
        figures.heading(f"{traces:,} traces, in {file.stat().st_size / MB:,.0f} MB of OTLP JSON")
        command = [sys.executable, "-m", "sweepbench", "import", "traces", file, "--out", out]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        figures.expect("Exit code", os.waitstatus_to_exitcode(status), 0)
        with (out / "tasks.jsonl").open() as tasks:
            figures.expect("Tasks", sum(1 for _ in tasks), traces)
    figures.show("CPU seconds", usage.ru_utime + usage.ru_stime, under=120)
    # Linux counts it in kilobytes.
    figures.show("Peak memory, MB", usage.ru_maxrss * 1024 / MB, under=1000)
    figures.exit()


if __name__ == "__main__":
    main()
