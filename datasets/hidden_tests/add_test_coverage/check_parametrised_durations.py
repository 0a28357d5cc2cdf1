from harness.planted_bugs import assert_tests_catch
from harness.project import names_in

TESTS = "tests/test_durations.py"
SUM = "hours * 3600 + minutes * 60 + seconds"
IN_ORDER = r'"".join(sorted(re.split(r"(?<=[hms])", text), key=lambda p: "hms".find(p[-1:])))'
BUGS = {
    "hours alone are wrong": (SUM, f"{SUM} if minutes or seconds else hours * 60"),
    "minutes alone are wrong": (SUM, f"{SUM} if hours or seconds else minutes"),
    "seconds alone are wrong": (SUM, f"{SUM} if hours or minutes else 0"),
    "only the first unit counts": (SUM, "hours * 3600 or minutes * 60 or seconds"),
    "the empty string is accepted": ("not text or ", ""),
    "units are accepted in any order": ("fullmatch(text)", f"fullmatch({IN_ORDER})"),
}


def test_the_tests():
    assert "parametrize" in names_in(TESTS)
    assert_tests_catch(BUGS, source="timeparse/durations.py", tests=TESTS)
