"""Compiling networks and starting their runs."""

from __future__ import annotations

import functools
import operator
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, SupportsIndex

from snet import _boxes, _build, _native
from snet._errors import CompileError, Fault, describe
from snet._run import Results, interruptibly, push_all

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class Network:
    """A compiled network, from `compile`. It can have any number of runs, also at the same time."""

    __module__ = "snet"

    def __init__(self, native: _native.Network, functions: dict[str, _boxes.Box]) -> None:
        self._native = native
        self._functions = functions

    def __repr__(self) -> str:
        return f"<snet.Network {self._native.name}>"

    def _start(self, workers: int | None, params: Mapping[str, object] | None) -> _native.Run:
        if workers is not None and not 1 <= workers <= 1024:
            raise ValueError(f"a run takes 1 to 1024 workers, not {workers}")
        start = functools.partial(self._native.start, self._functions, describe, workers or 0, params or {})
        started = interruptibly(start) if self._native.has_makers() else start()
        if started[0] is None:
            message, cause = started[1]
            raise Fault(message.replace("the record for `snet_start_with`", "`params`")) from cause
        return started[0]

    def run(
        self,
        records: Iterable[Mapping[str, object]] = (),
        *,
        workers: int | None = None,
        params: Mapping[str, object] | None = None,
    ) -> Results:
        """Sends records through the network, and returns an iterator of its results.

        Another thread reads `records`, only a bounded way ahead of the results that have been taken. There is a
        worker for each core, unless `workers` says otherwise. `params` sets the network's parameters.
        """
        if isinstance(records, Mapping):
            raise TypeError("`run` takes an iterable of dicts; put a single one in a list, or use `run_columns`")
        iterator = iter(records)
        return Results(self._start(workers, params), lambda run: push_all(run, iterator))

    def run_columns(
        self, table: Any, *, workers: int | None = None, params: Mapping[str, object] | None = None
    ) -> dict[str, NDArray[Any]]:
        """Sends each row of a dict of arrays, or of a data frame, through the network.

        Returns an array for each label of the results, which is masked where a result lacks it. It is quickest if
        all columns and all results are tags.
        """
        from snet import _columns

        arrays = _columns.arrays_of(table)
        push = _columns.pusher(self._native, arrays)
        run = self._start(workers, params)
        with Results(run, push) as results:
            return _columns.collect(self._native, run, results, arrays)


def compile(
    *files: str | os.PathLike[str],
    source: str | None = None,
    boxes: _boxes.Boxes = (),
    flags: Sequence[str] = (),
) -> Network:
    """Builds a network, or takes it from the cache if nothing has changed.

    `files` are the network and its C boxes, as `snetc` takes them. The network may instead be given as `source`.
    `boxes` are those in Python: a list of functions that are named like them, a dict by name, or a module. `flags`
    go to `snetc`, as in `["-lz", "-DSIZE=4"]`. Raises `CompileError`.
    """
    if isinstance(flags, str):
        raise TypeError("`flags` takes a list of words")
    functions = _boxes.by_name(boxes)
    words = [os.path.join(".", path) if path.startswith("-") else path for path in map(os.fsdecode, files)]
    if source is not None:
        words += [str(_build.store_source(source)), "-I."]
    library, messages = _build.build([*words, *flags], functions)
    if messages:
        warnings.warn(messages, stacklevel=2)
    try:
        native = _native.Network(library)
    except OSError as error:
        raise CompileError(str(error)) from None
    unknown = functions.keys() - {name for name, _ in native.boxes()}
    if unknown and not isinstance(boxes, ModuleType):
        warnings.warn(f"net `{native.name}` uses no box `{min(unknown)}`", stacklevel=2)
    return Network(native, _boxes.bind(native, functions))


def empty(shape: SupportsIndex | Iterable[SupportsIndex], dtype: DTypeLike = float) -> NDArray[Any]:
    """Like `numpy.empty`, in the memory of a field, so that a C box gets the array without a copy."""
    import numpy

    extents = [operator.index(it) for it in (shape if isinstance(shape, Iterable) else [shape])]
    if min(extents, default=0) < 0:
        raise ValueError("an array has no negative dimensions")
    return _native.array_like(numpy.empty(1, dtype), extents).view(dtype)
