"""`snetc run` with boxes in Python files."""

import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType

from snet import _boxes, _build, _native
from snet._errors import CompileError


def _load(path: Path) -> ModuleType:
    """Imports a file, which can import those beside it."""
    if not path.is_file():
        raise CompileError(f"error: cannot read {path}: there is no such file")
    sys.path.insert(0, str(path.resolve().parent))
    specification = importlib.util.spec_from_file_location(path.stem, path)
    assert specification and specification.loader, "a .py file has a loader"
    module = importlib.util.module_from_spec(specification)
    sys.modules.setdefault(path.stem, module)
    specification.loader.exec_module(module)
    return module


def _functions(modules: list[ModuleType]) -> dict[str, _boxes.Box]:
    """A function that a file defines wins over one that another has only imported."""
    found = [(name, it, module) for module in modules for name, it in _boxes.by_name(module).items()]
    found.sort(key=lambda entry: getattr(entry[1], "__module__", None) == entry[2].__name__)
    return {name: function for name, function, _ in found}


def _describe(error: BaseException) -> str:
    return "".join(traceback.format_exception(error)).strip().encode(errors="backslashreplace").decode()


def main(arguments: list[str]) -> int:
    """Takes the numbers of Python files and of the build's words, and then those, and the program's flags."""
    scripts, words, rest = int(arguments[0]), int(arguments[1]), arguments[2:]
    try:
        functions = _functions([_load(Path(path)) for path in rest[:scripts]])
        library, messages = _build.build(rest[scripts : scripts + words], functions)
        if messages:
            print(messages, file=sys.stderr)
        network = _native.Network(library)
        bound = _boxes.bind(network, functions)
    except CompileError as error:
        print(error, file=sys.stderr)
        return 1
    # The runtime writes records to the same descriptor, past Python's buffer.
    sys.stdout.flush()
    return network.main(bound, _describe, [network.name, *rest[scripts + words :]])
