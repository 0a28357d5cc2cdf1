from harness.planted_bugs import assert_tests_catch
from harness.project import names_in

TESTS = "tests/test_settings.py"
BUGS = {
    "a missing file gives no settings": ("return dict(DEFAULTS)", "return {}"),
    "the file overrides nothing": ("DEFAULTS | chosen", "chosen | DEFAULTS"),
    "the other defaults are lost": ("DEFAULTS | chosen", "chosen"),
    "invalid JSON raises the parser's error": ("except json.JSONDecodeError", "except KeyError"),
    "an unknown key is accepted": ("sorted(chosen.keys() - DEFAULTS.keys())", "[]"),
}


def test_the_tests():
    assert "tmp_path" in names_in(TESTS)
    assert_tests_catch(BUGS, source="editor/settings.py", tests=TESTS)
