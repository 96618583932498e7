from concurrent.futures import ThreadPoolExecutor

import pytest

from labelings.errors import InputError, PrecisionError, TooLarge
from labelings.parallel import stop_if_asked
from labelings.report import budget
from labelings.report.budget import Budget, OutOfReach


def raising(error):
    def way(seconds):
        raise error

    return way


def test_the_first_way_that_works_gets_its_part_of_the_time():
    ways = raising(TooLarge("large")), lambda seconds: seconds, raising(AssertionError())
    assert Budget(10**6).spend(0.25, *ways) == pytest.approx(250_000, rel=0.01)


def test_the_last_reason_is_kept():
    ways = raising(MemoryError()), raising(PrecisionError("too fine"))
    assert Budget(None).spend(0.5, *ways) == OutOfReach("too fine")


def test_other_errors_are_not_hidden():
    with pytest.raises(InputError):
        Budget(None).spend(0.5, raising(InputError()))


def test_a_step_that_ignores_the_clock_is_stopped(monkeypatch):
    def endless(_):
        while True:
            stop_if_asked()

    monkeypatch.setattr(budget, "_GRACE_SECONDS", 0.2)
    assert "--time-limit" in Budget(0).spend(1, endless).reason


def test_it_works_off_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(Budget(0).spend, 1, lambda _: "done").result() == "done"
