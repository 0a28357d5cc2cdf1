from harness.running import import_afresh, output_of


def test_the_defaults_are_as_before():
    [config] = import_afresh("app.config")
    assert (config.QUEUE_NAME, config.WORKER_COUNT, config.POLL_SECONDS) == ("default", 4, 0.5)


def test_both_numbers_are_converted_where_they_are_read():
    variables = {"QUEUE_NAME": "17", "WORKER_COUNT": "12", "POLL_SECONDS": "0.01"}
    config, pool = import_afresh("app.config", "app.pool", **variables)

    assert (config.QUEUE_NAME, config.WORKER_COUNT, config.POLL_SECONDS) == ("17", 12, 0.01)
    assert pool.connection_limit() == 14
    pool.wait_for_work()


def test_the_reported_command_works():
    printed = output_of("python", "worker.py", WORKER_COUNT="8")
    assert printed == "serving default with up to 10 connections\n"
