from tests.support.one_thread import runtime_fixture, sweep_fixture

__all__ = ["runtime_fixture", "sweep_fixture"]
