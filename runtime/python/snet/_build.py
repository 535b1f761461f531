"""Has `snetc` build a network into a shared library, and keeps the result in a cache.

An entry of the cache is found by all that the build was told. It lists each file that the build has read with
a hash of its contents, and is used only while all of them are unchanged.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from snet import _native
from snet._errors import CompileError

# The variables that snetc or a C compiler reads.
_PREFIXES = ("SNET_", "CC", "CXX", "CPP", "CFLAGS", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LD", "LIB")


def _cache() -> Path:
    named = Path(os.environ.get("XDG_CACHE_HOME", ""))
    folder = (named if named.is_absolute() else Path.home() / ".cache") / "snetc"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / "python").mkdir(mode=0o700, exist_ok=True)
    return folder / "python"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def _contents(paths: Iterable[str]) -> dict[str, str]:
    hashes = {}
    for path in paths:
        with open(path, "rb") as file:
            hashes[path] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def _version(command: str) -> tuple[str, int, int] | None:
    """What changes when a program is replaced."""
    if path := shutil.which(command, mode=os.F_OK):
        status = os.stat(path)
        return path, status.st_size, status.st_mtime_ns
    return None


def store_source(text: str) -> Path:
    """A file with this text, whose path depends on nothing else."""
    path = _cache() / f"{_digest(text)}.source" / "source.snet"
    path.parent.mkdir(exist_ok=True)
    if path.exists() and path.read_bytes() == text.encode():
        return path
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
    os.replace(file.name, path)
    return path


def build(words: Sequence[str], boxes: Iterable[str]) -> tuple[Path, str]:
    """The library for these arguments of `snetc`, and the compiler's warnings. `boxes` may be written in Python."""
    named = os.environ.get("SNETC")
    command = [named] if named else [sys.executable, "-P", "-m", "snet._snetc"]
    command += ["--shared", f"--hosted={','.join(sorted(boxes))}", *words]
    settings = sorted(item for item in os.environ.items() if item[0].startswith(_PREFIXES))
    versions = [_version(program) for program in (named or _native.__file__, "cc", "c++")]
    entry = _cache() / f"{_digest([command, os.getcwd(), settings, versions])}.json"
    try:
        inputs, name, warnings = json.loads(entry.read_bytes())
        if _contents(inputs) == inputs and entry.with_name(name).exists():
            return entry.with_name(name), warnings
    except (OSError, ValueError):
        pass

    with tempfile.TemporaryDirectory(dir=entry.parent) as scratch:
        library, listing = Path(scratch, "library"), Path(scratch, "inputs")
        command += ["-o", str(library), "--list-inputs", str(listing)]
        began = os.stat(scratch).st_mtime_ns
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        messages = done.stderr.decode(errors="replace").rstrip()
        if done.returncode != 0 or not library.exists():
            if "void *" in messages:
                messages += "\nhelp: a box in Python needs a function of the same name"
            raise CompileError(messages or f"snetc has ended with the status {done.returncode} and no library")
        inputs = _contents(sorted({os.fsdecode(path) for path in listing.read_bytes().split(b"\0")[:-1]}))
        # A process never loads a second file under the same name.
        name = f"{_digest(_contents([str(library)]).popitem()[1])}.so"
        library.replace(entry.with_name(name))
        # The hash of a file that was saved during the build may not be that of what was compiled.
        if all(os.stat(path).st_ctime_ns <= began for path in inputs):
            listing.write_text(json.dumps([inputs, name, messages]))
            listing.replace(entry)
    return entry.with_name(name), messages
