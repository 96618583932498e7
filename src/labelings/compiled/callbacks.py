"""Calling Python from a kernel: for an answer that only Python can give, or for leave to go on.

The two share one int64 array, `shared_state`. The kernel also counts its operations there. Budgets
and the choice of a method rest on that count, so they never depend on the clock.
"""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.extending import intrinsic

from labelings.compiled import inlined, not_inlined
from labelings.work import OPERATION, Work

OPERATIONS, _NEXT_CHECK, _IS_STOPPED, _ADDRESS, _QUESTION, _ANSWER = range(6)
MAY_I_GO_ON = np.int64(0)  # the question that every callback gets; its answer is not read
_UNANSWERED = 2
_BETWEEN_CHECKS, _PER_ANSWER = 20_000_000, 40_000  # operations
_CFunction = ctypes.CFUNCTYPE(None)


def operations_in(work: Work) -> int:
    return round(min(work / OPERATION, 2**60))


class Callback(ABC):
    """The Python side, for one thread."""

    def __init__(self) -> None:
        self.shared_state = np.zeros(_ANSWER + 1, np.int64)
        self.shared_state[_NEXT_CHECK] = _BETWEEN_CHECKS

    @abstractmethod
    def answer(self, question: int) -> int:
        """-1, 0 or 1. An exception stops the kernel."""

    @property
    def work(self) -> Work:
        """What the kernels have spent so far."""
        return int(self.shared_state[OPERATIONS]) * OPERATION

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Answer a kernel in this block, and afterwards raise whatever stopped it."""
        shared_state = self.shared_state
        errors: list[BaseException] = []

        # Unlike a function, a generator resumes inside its `try`, where a pending Ctrl-C is caught.
        def answers() -> Iterator[None]:
            while True:
                try:
                    yield
                    shared_state[_ANSWER] = self.answer(int(shared_state[_QUESTION]))
                except GeneratorExit:
                    return
                except BaseException as error:
                    errors.append(error)

        next(generator := answers())
        function = _CFunction(generator.__next__)
        shared_state[_ADDRESS] = ctypes.cast(function, ctypes.c_void_p).value or 0
        yield
        if shared_state[_IS_STOPPED] or errors:
            raise errors[0] if errors else KeyboardInterrupt


@not_inlined
def ask(shared_state: np.ndarray, question: int) -> int:
    """Once the kernel is stopped an answer may be wrong, and its results are thrown away."""
    shared_state[_QUESTION], shared_state[_ANSWER] = question, _UNANSWERED
    _call(shared_state[_ADDRESS])
    if question != MAY_I_GO_ON:
        shared_state[OPERATIONS] += _PER_ANSWER
    if shared_state[_ANSWER] == _UNANSWERED:
        shared_state[_IS_STOPPED] = shared_state[_ANSWER] = 1
    return shared_state[_ANSWER]


@inlined
def is_stopped(shared_state: np.ndarray) -> bool:
    """Whether the kernel must return. Now and then this asks Python."""
    if shared_state[OPERATIONS] >= shared_state[_NEXT_CHECK] and not shared_state[_IS_STOPPED]:
        shared_state[_NEXT_CHECK] = shared_state[OPERATIONS] + _BETWEEN_CHECKS
        ask(shared_state, MAY_I_GO_ON)
    return shared_state[_IS_STOPPED] != 0


@intrinsic
def _compiled_call(context: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.call(builder.inttoptr(args[0], ir.FunctionType(ir.VoidType(), []).as_pointer()), [])

    return types.void(types.int64), build


def _plain_call(address: int) -> None:
    _CFunction(int(address))()


# Calls the function at an address, which takes the GIL for as long as it runs.
_call: Any = _plain_call if config.DISABLE_JIT else _compiled_call
