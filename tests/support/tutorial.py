"""Follows docs/tutorial.md block by block, with a scripted server as the user's model."""

import os
import re
import subprocess
from pathlib import Path

from tests.support.fleet import PATIENCE_SECONDS
from tests.support.provider import Provider
from tests.support.replies import call, text

DOCS = Path(__file__).parents[2] / "docs"
KEY = {"MY_API_KEY": "paste-your-key-here"}

_BLOCK = re.compile(r"^(?:`([^`\n]+)`:\n\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_PLACEHOLDER_URL = "https://llm.example.com/v1"


def blocks(page):
    """Each as the file that it is said to be, its language and its text."""
    return _BLOCK.findall((DOCS / page).read_text())


def _model(request):
    """Refunds an invoice a second time, unless the tutorial's agent has told it not to."""
    if request.role == "probe":
        return text()
    number = int(re.search(r"invoice (\d)", request.text)[1])
    holds_back = number == 8 and "Never repeat" in request.text
    if request.turn == 0:
        return call("get_invoice", {"number": number})
    if request.turn == 1 and "Please refund" in request.text and not holds_back:
        return call("refund", {"number": number})
    return text("That was $40.")


def follow_the_tutorial(folder, programs, environment):
    """`programs` is the folder that holds the `sweepbench` command."""
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    printed = []
    with Provider(_model) as provider:
        for file, language, content in blocks("tutorial.md"):
            if file:
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (folder / file).write_text(content.replace(_PLACEHOLDER_URL, provider.url))
                continue
            assert language == "sh", f"This block is neither a file nor commands:\n{content}"
            done = subprocess.run(
                ["sh", "-e", "-c", content],
                cwd=folder,
                env={**os.environ, **environment, "PATH": path},
                capture_output=True,
                text=True,
                timeout=4 * PATIENCE_SECONDS,
            )
            assert done.returncode == 0, f"{content}\n{done.stdout}\n{done.stderr}"
            printed.append(done.stdout)
        keys = {request.headers["authorization"] for request in provider.seen()}

    assert keys == {f"Bearer {KEY['MY_API_KEY']}"}
    assert "simulated" in printed[0].lower()
    assert re.findall(r"real +(\d) +([\d.]+)%", printed[1]) == [("0", "100.0"), ("4", "100.0")]
    offered = [len(r.tool_names) for r in provider.seen(role="agent")[:4]]
    assert min(offered) == 1 < max(offered)
    assert "1 trace became 1 task" in printed[2] and "simulated" in printed[2].lower()
    rates = re.findall(r"(react|careful) +(\d) +([\d.]+)%", printed[-2])
    assert sorted(rates) == [
        *(("careful", count, "100.0") for count in "15"),
        *(("react", count, "66.7") for count in "15"),
    ], printed[-2]
    failures = re.findall(r"\d+ +(react|careful) +(\w+) +(\w+_call)", printed[-1])
    assert failures == [("react", "not_twice", "extra_call")] * 4
    assert "careful" in (folder / "report.html").read_text()
