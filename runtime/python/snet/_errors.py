"""The package's exceptions."""

import traceback


class CompileError(Exception):
    """A network or its boxes cannot be built. The text is the compiler's message."""

    __module__ = "snet"


class Fault(Exception):
    """A run has failed. If an exception of a box is the reason, that is the `__cause__`."""

    __module__ = "snet"


def describe(error: BaseException) -> str:
    """The words for a box's exception in the message of a fault."""
    text = "".join(traceback.format_exception_only(error)).strip()
    for frame in traceback.extract_tb(error.__traceback__)[-1:]:
        text += f" (at {frame.filename}:{frame.lineno})"
    return printable(text)


def printable(text: str) -> str:
    """The text without what a C string of UTF-8 cannot hold."""
    return text.replace("\0", "\\0").encode(errors="backslashreplace").decode()
