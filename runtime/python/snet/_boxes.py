"""Finds the functions of a network's Python boxes, and checks them against their signatures."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from types import ModuleType
from typing import TypeAlias, cast

from snet import _native
from snet._errors import CompileError

Box: TypeAlias = Callable[..., object]
Boxes: TypeAlias = Iterable[Box] | Mapping[str, Box] | ModuleType


def by_name(boxes: Boxes) -> dict[str, Box]:
    """The functions that may be boxes. Of a module, those are all that are not private."""
    if isinstance(boxes, ModuleType):
        return {name: value for name, value in vars(boxes).items() if callable(value) and not name.startswith("_")}
    if not isinstance(boxes, Iterable):
        raise TypeError(f"`boxes` takes a list of functions, a dict or a module, not {boxes!r}")
    if isinstance(boxes, Mapping):
        return dict(boxes)
    found: dict[str, Box] = {}
    for function in cast(Iterable[Box], boxes):
        name = getattr(function, "__name__", "")
        if not name.isidentifier() or found.setdefault(name, function) is not function:
            raise ValueError(f"{function!r} has no name of its own; pass the boxes as a dict")
    return found


def bind(network: _native.Network, functions: Mapping[str, Box]) -> dict[str, Box]:
    """For each box that the network calls, a function that takes its arguments in the order of its signature."""
    return {name: _fitted(name, functions[name], labels) for name, labels in network.boxes() if labels is not None}


def _fitted(name: str, function: Box, labels: list[str]) -> Box:
    if not callable(function):
        raise CompileError(f"box `{name}` needs a function, not {function!r}")
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise CompileError(f"box `{name}` must not be `async`")
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-in functions have none.
        return function
    # Where the parameters are named like the labels, the names count and not the order.
    parameters = {it.lower(): it for it in signature.parameters} | {it: it for it in signature.parameters}
    names = [parameters.get(label, parameters.get(label.lower(), "")) for label in labels]
    is_in_order = all(it in ("", own) for it, own in zip(names, signature.parameters, strict=False))
    if not is_in_order or not _accepts(signature, *labels):
        if all(names) and len(set(names)) == len(names) and _accepts(signature, **dict.fromkeys(names)):
            return lambda *values: function(**dict(zip(names, values, strict=True)))
        raise CompileError(f"box `{name}` takes ({', '.join(labels)}), but its function takes {signature}")
    return function


def _accepts(signature: inspect.Signature, /, *positional: object, **named: object) -> bool:
    try:
        signature.bind(*positional, **named)
    except TypeError:
        return False
    return True
