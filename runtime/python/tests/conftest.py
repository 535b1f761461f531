import faulthandler
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture(autouse=True)
def no_deadlock():
    faulthandler.dump_traceback_later(300, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


@pytest.fixture
def script(tmp_path):
    """Runs Python source in a process of its own."""

    def run(source):
        (tmp_path / "script.py").write_text(textwrap.dedent(source))
        command = [sys.executable, "-W", "ignore::DeprecationWarning", "script.py"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=280, check=False)

    return run
