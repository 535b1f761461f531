"""Runs over tables. Columns of tags are copied by the runtime, and any others go record by record."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy
from numpy.typing import NDArray

from snet import _native
from snet._run import Results, push_all

Array: TypeAlias = NDArray[Any]

_DTYPES: dict[str | None, type] = {"int": numpy.int32, "long": numpy.int64, "double": numpy.float64, None: object}
# The rows that are converted at a time.
_SLICE = 1 << 18


def arrays_of(table: Any) -> dict[str, Array]:
    """The columns of a dict or a data frame. Missing values are masked."""
    names = table.column_names if hasattr(table, "column_names") else getattr(table, "columns", None)
    if names is None and not isinstance(table, Mapping):
        raise TypeError(f"a table must be a dict of arrays or a data frame, not a `{type(table).__name__}`")
    names = list(table if names is None else names)
    if len(set(names)) != len(names) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"each column needs a str of its own as its name, but the names are {names}")
    arrays = {name: _array_of(table[name]) for name in names}
    lengths = {name: len(array) if array.ndim else None for name, array in arrays.items()}
    if len(set(lengths.values())) > 1 or None in lengths.values():
        raise ValueError(f"the columns must be arrays of one length, but have the lengths {lengths}")
    return arrays


def _array_of(column: Any) -> Array:
    if isinstance(column, list | tuple):
        return numpy.fromiter(column, object, len(column))
    # A column of pandas or Arrow that can lack values would come as doubles with NaN.
    if hasattr(column, "isna") and not isinstance(column.dtype, numpy.dtype) and column.isna().any():
        return numpy.asarray(column.to_numpy(dtype=object, na_value=None))
    if hasattr(column, "null_count") and (column.null_count() if callable(column.null_count) else column.null_count):
        return _array_of(column.to_pylist() if hasattr(column, "to_pylist") else column.to_list())
    array: Array = numpy.asanyarray(column)
    return array


def _tag_dtype(array: Array) -> type | None:
    """The narrowest type of a column of tags that holds the array's values exactly."""
    if array.ndim == 1 and not numpy.ma.is_masked(array):
        for dtype in (numpy.int32, numpy.int64) if array.dtype.kind in "biu" else (numpy.float64,):
            if array.dtype.kind in "biuf" and numpy.can_cast(array.dtype, dtype):
                return dtype
    return None


def _length(arrays: dict[str, Array]) -> int:
    return max(map(len, arrays.values()), default=0)


def pusher(network: _native.Network, arrays: dict[str, Array]) -> Callable[[_native.Run], None]:
    labels = {name: network.input(name) for name in arrays}
    tags = [label[1] for label in labels.values() if label and label[2]]
    dtypes = [_tag_dtype(array) for array in arrays.values()]
    starts = range(0, _length(arrays), _SLICE)

    def push_columns(run: _native.Run) -> None:
        columns = _native.Columns(run, tags)
        for start in starts:
            slices = (array[start : start + _SLICE] for array in arrays.values())
            if not columns.push(
                [numpy.require(it, dtype, ["C", "A"]) for it, dtype in zip(slices, dtypes, strict=True)]
            ):
                return

    def values(name: str, start: int) -> list[Any]:
        part, label = arrays[name][start : start + _SLICE], labels[name]
        if part.ndim == 1 and (label and label[2] or part.dtype.kind in "US"):
            return [None if type(value).__name__ == "NAType" else value for value in part.tolist()]
        return [None if value is numpy.ma.masked else value for value in part]

    def records() -> Iterator[dict[str, object]]:
        for start in starts:
            for row in zip(*(values(name, start) for name in arrays), strict=True):
                yield dict(zip(arrays, row, strict=True))

    # A binding tag's column must have 32 bits, and the records' way checks each value.
    if len(set(tags)) == len(arrays) and None not in dtypes and not any(tag.startswith("#") for tag in tags):
        return push_columns
    return lambda run: push_all(run, records())


def collect(network: _native.Network, run: _native.Run, results: Results, arrays: dict[str, Array]) -> dict[str, Array]:
    """All results. `arrays` is the input, whose length the output is likely to have."""
    outputs = {name: (spelling, kind) for name, spelling, kind in network.outputs()}
    # An inherited column shares its key with a tag of its name, but not its type.
    outputs |= {name: (name, None) for name in arrays if name in outputs and not network.input(name)}
    first = next(results, None)
    if first is None:
        return {name: numpy.empty(0, _DTYPES[kind]) for name, (_, kind) in outputs.items()}
    head: dict[str, Array] = {}
    rest = [first]
    if first and all(name in outputs and outputs[name][1] for name in first):
        head = {name: numpy.full(1, value, _DTYPES[outputs[name][1]]) for name, value in first.items()}
        head = _pull_tags(_native.Columns(run, [outputs[name][0] for name in head]), head, _length(arrays))
        rest = []
    rest.extend(results)
    found = dict.fromkeys(head) | {name: None for record in rest for name in record}
    kinds = {name: kind for name, (_, kind) in outputs.items() if name in found}
    return {name: _column(name, kinds.get(name), head, rest) for name in kinds | found}


def _pull_tags(columns: _native.Columns, first: dict[str, Array], expected: int) -> dict[str, Array]:
    """Appends to the first result those that follow it with just the same tags."""
    # Pages that are never written cost no memory.
    arrays, length = [numpy.empty(expected + 2, array.dtype) for array in first.values()], 1
    for array, value in zip(arrays, first.values(), strict=True):
        array[0] = value[0]
    while (count := columns.pull([array[length : length + _SLICE] for array in arrays])) > 0:
        length += count
        if length == len(arrays[0]):
            arrays = [numpy.concatenate([array, numpy.empty_like(array)]) for array in arrays]
    is_sparse = 2 * length < len(arrays[0])
    return {name: it[:length].copy() if is_sparse else it[:length] for name, it in zip(first, arrays, strict=True)}


def _column(name: str, kind: str | None, head: dict[str, Array], rest: list[dict[str, Any]]) -> Array:
    """The values of one label in the results that came as columns, and then in the others."""
    if not rest:
        return head[name]
    values = [record[name] for record in rest if name in record]
    types = {type(value) for value in values}
    is_numeric = len(types) == 1 and isinstance(values[0], int | float | numpy.number | numpy.bool_)
    is_numeric &= types != {int} or -(2**63) <= min(values) and max(values) < 2**63
    present: Array
    if kind and types <= {int, float}:
        present = numpy.array(values, _DTYPES[kind])
    else:
        present = numpy.array(values) if is_numeric else numpy.fromiter(values, object, len(values))
    has = numpy.concatenate([numpy.full(_length(head), name in head), [name in record for record in rest]])
    if name in head:
        present = numpy.concatenate([head[name], present])
    if has.all():
        return present
    column = numpy.zeros(len(has), present.dtype)
    column[has] = present
    return numpy.ma.masked_array(column, ~has)
