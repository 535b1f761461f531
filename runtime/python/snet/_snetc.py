"""The command `snetc`."""

import os
import signal
import sys

from snet import _native


def main() -> int:
    # Python's handler would only set a flag, at which the compiler never looks.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    command = os.path.abspath(sys.argv[0]) if os.access(sys.argv[0], os.X_OK) else None
    return _native.compiler_main(["snetc", *sys.argv[1:]], command, sys.executable)


if __name__ == "__main__":
    sys.exit(main())
