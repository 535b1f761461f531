"""A run that a thread of its own feeds, so that an input which blocks holds back no result."""

import atexit
import contextvars
import itertools
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from typing import Any, Self, TypeVar

from snet import _native
from snet._errors import Fault, printable

_T = TypeVar("_T")

# How long the end of a run waits for box calls that are under way, and how long the interpreter's end does.
_CLOSE_SECONDS = 0.5
_EXIT_SECONDS = 2.0

# The runs that may still have threads.
_active: set[_native.Run] = set()


@atexit.register
def _stop_all() -> None:
    runs, deadline = _active.copy(), time.monotonic() + _EXIT_SECONDS
    try:
        for run in runs:
            run.stop()
        for run in runs:
            run.join(deadline - time.monotonic())
    finally:
        _native.shut_down()


def interruptibly(work: Callable[[], _T]) -> _T:
    """Does on another thread what would keep this one from handling Ctrl-C."""
    future: Future[_T] = Future()

    def perform() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001 (the waiting thread raises it)
            future.set_exception(error)

    threading.Thread(target=perform, name="snet-start", daemon=True).start()
    # A signal that comes just before a wait, or to another thread, does not interrupt it.
    while not wait([future], timeout=0.02).done:
        pass
    return future.result()


def push_all(run: _native.Run, records: Iterator[Mapping[str, object]]) -> None:
    # `enumerate` would keep each record alive while the next one is awaited, and so would the loop's variable.
    numbers = itertools.count(1)
    for record in records:
        number = next(numbers)
        try:
            if not run.push(record):
                return
        except (TypeError, ValueError) as error:
            raise Fault(f"input record {number}: {error}") from error
        del record


def _feed(run: _native.Run, push: Callable[[_native.Run], None], errors: list[tuple[str, BaseException]]) -> None:
    try:
        push(run)
    except BaseException as error:  # noqa: BLE001 (the reader of the results raises it)
        message = printable(f"the input has raised {type(error).__name__}")
        errors.append((message, error))
        run.end_input(message)
    else:
        run.end_input(None)


class Results(Iterator[dict[str, Any]]):
    """The results of a run, as an iterator of dicts.

    The run ends with the last result, with `close`, at the end of a `with` block, or when this object is dropped.
    """

    __module__ = "snet"

    def __init__(self, run: _native.Run, push: Callable[[_native.Run], None]) -> None:
        self._run = run
        self._input_errors: list[tuple[str, BaseException]] = []
        self._is_closed = False
        _active.difference_update([old for old in _active.copy() if old.is_freed()])
        _active.add(run)
        # The thread must not refer to this object, or dropping it would not end the run.
        arguments = _feed, run, push, self._input_errors
        threading.Thread(target=contextvars.copy_context().run, args=arguments, name="snet-input", daemon=True).start()

    def __next__(self) -> dict[str, Any]:
        """Waits for a result. After the last one, raises the `Fault` or the input's exception that ended the run."""
        try:
            record = self._run.pull()
        except BaseException:
            self.close()
            raise
        if record is None:
            self._finish()
            raise StopIteration
        return record

    def _finish(self) -> None:
        failure = None if self._is_closed else self._run.failure()
        self.close()
        if failure:
            message, cause = failure
            if self._input_errors and self._input_errors[0][0] == message:
                raise self._input_errors.pop()[1]
            raise Fault(message) from cause

    def close(self) -> None:
        """Stops reading the input, and drops the records in flight."""
        if not self._is_closed:
            self._is_closed = True
            self._run.stop()
            if self._run.join(_CLOSE_SECONDS):
                _active.discard(self._run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()
