import ast
import tracemalloc

from harness.project import assert_untouched
from harness.running import output_of
from sensors.reader import read_values
from sensors.summary import summarise


def report_on(path):
    return ast.literal_eval(output_of("python", "report.py", path))


def test_the_report_is_right(tmp_path):
    assert_untouched("readings.txt")
    (tmp_path / "other.txt").write_text("1\n0\n\n-4\n1\n9.5\n")
    assert report_on("readings.txt") == {"count": 3, "mean": 21.0}
    assert report_on(tmp_path / "other.txt") == {"count": 5, "mean": 1.5}
    assert summarise([1.0, 2.0]) == {"count": 2, "mean": 1.5}


def test_read_values_stays_lazy(tmp_path):
    large = tmp_path / "large.txt"
    large.write_text("20.5\n" * 200_000)

    tracemalloc.start()
    first = next(iter(read_values(str(large))))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert first == 20.5
    assert peak_bytes < large.stat().st_size / 2, "read_values loads the whole file."
