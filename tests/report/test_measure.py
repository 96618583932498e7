from concurrent.futures import ThreadPoolExecutor

import pytest

from labelings.errors import InputError, PrecisionError, TooLarge
from labelings.parallel import stop_if_asked
from labelings.report.contents import OutOfReach
from labelings.report.measure import SharedTime


def raising(error):
    def way(deadline):
        raise error

    return way


def test_the_first_way_that_works_gets_its_part_of_the_time():
    ways = (
        raising(TooLarge("large")),
        lambda deadline: deadline.allowance,
        raising(AssertionError()),
    )
    assert SharedTime(10**6).attempt(0.25, *ways) == 250_000


def test_the_last_reason_is_kept():
    ways = raising(MemoryError()), raising(PrecisionError("too fine"))
    assert SharedTime(None).attempt(0.5, *ways) == OutOfReach("too fine")


def test_other_errors_are_not_hidden():
    with pytest.raises(InputError):
        SharedTime(None).attempt(0.5, raising(InputError()))


def test_a_step_that_ignores_the_clock_is_stopped():
    def endless(_):
        while True:
            stop_if_asked()

    time = SharedTime(0)
    assert "--time-limit" in time.attempt(1, endless).reason
    assert time.timed_out


def test_it_works_off_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(SharedTime(0).attempt, 1, lambda _: "done").result() == "done"
