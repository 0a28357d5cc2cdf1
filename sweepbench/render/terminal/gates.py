"""The result of `check` for a person, a script and a CI server."""

import re
from xml.etree import ElementTree

from sweepbench.analysis.comparing.gates import Checked
from sweepbench.render.formats import to_json
from sweepbench.render.terminal.compare import print_caveats
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.render.text import SIMULATED, plain


def print_checked(checked: Checked) -> None:
    title = checked.sweep + (f" against {checked.baseline}" if checked.baseline else "")
    rows = [
        ["ok" if found.passed else "FAIL", found.gate, *found.where, found.unscored, found.message]
        for found in checked.findings
    ]
    print_table(["", "gate", "cell", "class", "unscored", "finding"], rows, title=title)
    say()
    if checked.simulated:
        say(SIMULATED, style="yellow")
    print_caveats(checked.caveats)
    failed = f"{len(checked.breaches)} of {len(checked.findings)} checks failed"
    if checked.incomplete:
        say(f"{checked.incomplete} So far, {failed}.", style="bold yellow")
        say("`sweepbench status` says what it waits for.")
    elif checked.breaches:
        say(f"{failed}.", style="bold red")
    else:
        say("Every check passed.", style="bold green")


def checked_json(checked: Checked) -> str:
    verdict = {"passed": checked.passed, "exit_code": int(checked.exit_code)}
    return to_json(verdict | vars(checked), indent=2)


def checked_junit(checked: Checked) -> str:
    """A test case for each gate result, and one in error if the sweep is incomplete."""
    name = checked.sweep + (" (simulated)" if checked.simulated else "")
    errors = 1 if checked.incomplete else 0
    counts = {
        "tests": str(len(checked.findings) + errors),
        "failures": str(len(checked.breaches)),
        "errors": str(errors),
    }
    root = ElementTree.Element("testsuites", counts)
    suite = _child(root, "testsuite", name=name, **counts)
    if checked.incomplete:
        case = _child(suite, "testcase", classname="sweep", name="complete")
        _child(case, "error", message=checked.incomplete)
    for result in checked.findings:
        case = _child(suite, "testcase", classname=result.gate, name=": ".join(result.where))
        if not result.passed:
            _child(case, "failure", message=result.message)
        _child(case, "system-out").text = _for_xml(f"{result.message}; {result.unscored} unscored")
    if checked.caveats:
        notes = "\n".join(caveat.message for caveat in checked.caveats)
        _child(suite, "system-out").text = _for_xml(notes)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _child(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {k: _for_xml(v) for k, v in attributes.items()})


def _for_xml(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", plain(text))
