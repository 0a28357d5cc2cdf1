import json

from sweepbench.cli.comparing import check, compare
from sweepbench.cli.reading import report, show
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep

CELL = {"dataset": "tasks", "model": "small", "agent": "react", "domain_count": 4}
CELL |= {"position": "middle", "distractor_parts": "tools", "axes": {}}


def test_all_json_gives_a_cell_as_the_columns_of_the_views(db, servers):
    def printed(command, *arguments):
        return json.loads(invoke(command, servers, *arguments, "--json").stdout)

    [job_id] = store_sweep(db, "a", runs_of("t", "P", **CELL))
    store_sweep(db, "b", runs_of("t", "F", **CELL))
    compared = printed(compare, "a", "b")
    assert compared["gaps"][0]["cell_a"] == compared["flips"][0]["cell_b"] == CELL
    assert printed(check, "a", "--min-pass-rate", 1)["findings"][0]["cell"] == CELL
    shown = printed(show, job_id)
    assert list(shown.items())[2:9] == list(CELL.items())
    assert "cell" not in shown


def test_a_report_speaks_of_an_axis_in_its_own_words(db, servers):
    cells = [("P", 1, "both"), ("P", 4, "both"), ("F", 4, "tools")]
    runs = [
        run
        for letter, count, parts in cells
        for number in range(10)
        for run in runs_of(f"t{number}", letter, domain_count=count, distractor_parts=parts)
    ]
    store_sweep(db, "s", runs)
    printed = invoke(report, servers, "s").stdout
    assert "small (tools only) is first significantly worse than its control" in printed
    assert "Of the distractor parts, both parts is significantly better than tools only." in printed
    assert "model, parts" in printed
