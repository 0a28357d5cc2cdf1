import logging

from harness.project import names_in
from sync import inventory

LINES = ["sku,quantity", "mug,5", "cup,many", "jug,7"]


def test_the_messages_are_logged_with_arguments(caplog, capsys):
    caplog.set_level(logging.DEBUG)

    assert inventory.load_stock(LINES) == {"mug": 5, "jug": 7}

    skipped, summary = caplog.records
    assert (skipped.name, skipped.levelname) == ("sync.inventory", "WARNING")
    assert (summary.name, summary.levelname) == ("sync.inventory", "INFO")
    for record, value in [(skipped, "3"), (skipped, "many"), (summary, "2")]:
        assert value in record.getMessage()
        assert value not in record.msg, "The value was formatted before it was logged."
    assert capsys.readouterr() == ("", "")


def test_the_module_has_a_logger_and_configures_nothing():
    logger = logging.getLogger("sync.inventory")
    assert any(value is logger for value in vars(inventory).values())
    assert logger.level == logging.NOTSET
    unwanted = {"print", "basicConfig", "dictConfig", "fileConfig", "setLevel", "addHandler"}
    assert not names_in("sync/inventory.py") & unwanted
