"""The result of `check` for a person, a script and a CI server."""

import re
from xml.etree import ElementTree

from sweepbench.errors import Exit
from sweepbench.render.formats import to_json
from sweepbench.render.gating.checked import Checked, count_of_checks, verdict_line
from sweepbench.render.terminal.compare import print_caveats
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.render.text import SIMULATED, plain

_MARKS = {"passed": "ok", "failed": "FAIL", "unknown": "CANNOT TELL"}
_STYLES = {Exit.DONE: "bold green", Exit.GATE_FAILED: "bold red", Exit.INCOMPLETE: "bold yellow"}


def print_checked(checked: Checked) -> None:
    style = _STYLES[checked.exit_code]
    say(verdict_line(checked), style=style)
    say()
    rows = [
        [_MARKS[found.status], found.gate_label, *found.where, found.unscored, found.message]
        for found in checked.findings
    ]
    print_table(["", "gate", "cell", "class", "unscored", "finding"], rows)
    say()
    if checked.simulated:
        say(SIMULATED, style="yellow")
    print_caveats(checked.caveats)
    if checked.incomplete:
        say(f"{checked.incomplete} `sweepbench status` says what it waits for.", style=style)
    say("Every check passed." if checked.passed else count_of_checks(checked), style=style)


def checked_json(checked: Checked) -> str:
    verdict = {
        "verdict": verdict_line(checked),
        "passed": checked.passed,
        "exit_code": int(checked.exit_code),
    }
    return to_json(verdict | vars(checked), indent=2)


def checked_junit(checked: Checked) -> str:
    """A test case for each gate result, in error if it cannot tell or the sweep is incomplete."""
    name = checked.sweep + (" (simulated)" if checked.simulated else "")
    incomplete = 1 if checked.incomplete else 0
    counts = {
        "tests": str(len(checked.findings) + incomplete),
        "failures": str(len(checked.breaches)),
        "errors": str(len(checked.unknowns) + incomplete),
    }
    root = ElementTree.Element("testsuites", counts)
    suite = _child(root, "testsuite", name=name, **counts)
    if checked.incomplete:
        case = _child(suite, "testcase", classname="sweep", name="complete")
        _child(case, "error", message=checked.incomplete)
    for result in checked.findings:
        case = _child(suite, "testcase", classname=result.gate_label, name=": ".join(result.where))
        if not result.passed:
            tag = "failure" if result.status == "failed" else "error"
            _child(case, tag, message=result.message)
        _child(case, "system-out").text = _for_xml(f"{result.message}; {result.unscored} unscored")
    notes = [verdict_line(checked), *(caveat.message for caveat in checked.caveats)]
    _child(suite, "system-out").text = _for_xml("\n".join(notes))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _child(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {k: _for_xml(v) for k, v in attributes.items()})


def _for_xml(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", plain(text))
