import pytest
from harness.project import AFTER, names_in
from harness.running import import_afresh

MODULES = ("thumbs.storage", "thumbs.resize", "thumbs.cleanup")


def test_only_config_reads_the_environment():
    [config] = import_afresh("thumbs.config")
    assert {"THUMB_DIR", "THUMB_MAX_PIXELS", "THUMB_KEEP_ORIGINALS"} <= vars(config).keys()
    modules = [path for path in AFTER if path.startswith("thumbs/") and path.endswith(".py")]
    readers = [path for path in modules if names_in(path) & {"environ", "getenv"}]
    assert readers == ["thumbs/config.py"]


def test_the_defaults_are_as_before():
    storage, resize, cleanup = import_afresh(*MODULES)
    assert storage.thumbnail_path("a.png") == "var/thumbs/a.png"
    assert resize.target_size(1024, 512) == (256, 128)
    assert resize.target_size(100, 50) == (100, 50)
    assert cleanup.should_delete_original() is False


def test_the_variables_still_apply():
    storage, resize, _ = import_afresh(*MODULES, THUMB_DIR="/srv/", THUMB_MAX_PIXELS="64")
    assert storage.thumbnail_path("a.png") == "/srv/a.png"
    assert resize.target_size(512, 1024) == (32, 64)


@pytest.mark.parametrize("value", ["true", "TRUE", "false", "0", "1", "yes", ""])
def test_only_true_keeps_the_originals(value):
    [cleanup] = import_afresh("thumbs.cleanup", THUMB_KEEP_ORIGINALS=value)
    assert cleanup.should_delete_original() is (value.lower() != "true")
