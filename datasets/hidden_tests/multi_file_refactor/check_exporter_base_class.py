import pytest
from export.base import Exporter
from export.csv_export import CsvExporter
from export.json_export import JsonExporter

RECORDS = [{"id": 1, "secret": "x"}]


def test_the_base_class_is_abstract_and_holds_what_is_shared():
    class TextExporter(Exporter):
        extension = "txt"

        def render(self, rows):
            return rows

    assert "render" in Exporter.__abstractmethods__
    assert TextExporter(["id"]).export("a", RECORDS) == ("a.txt", [{"id": 1}])


@pytest.mark.parametrize("subclass", [CsvExporter, JsonExporter])
def test_a_subclass_has_only_its_extension_and_render(subclass):
    assert issubclass(subclass, Exporter)
    assert "__init__" not in vars(subclass)
    own = {name for name in vars(subclass) if not name.startswith(("__", "_abc_"))}
    assert own == {"extension", "render"}


def test_the_output_is_as_before():
    assert CsvExporter(["name", "id"]).export("a", RECORDS) == ("a.csv", "name,id\r\n,1\r\n")
    text = '[\n  {\n    "name": null,\n    "id": 1\n  }\n]'
    assert JsonExporter(columns=["name", "id"]).export("a", RECORDS) == ("a.json", text)
