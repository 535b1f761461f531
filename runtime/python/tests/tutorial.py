"""Usage: tutorial.py PAGE. Runs the `pycon` blocks of a page, and fails unless they give what it shows."""

import doctest
import re
import sys
from pathlib import Path

blocks = re.findall(r"```pycon\n(.*?)```", Path(sys.argv[1]).read_text(), re.DOTALL)
examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {"__name__": "__main__"}, "tutorial", sys.argv[1], 0)
failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples, out=sys.stderr.write)
sys.exit(failed > 0 or attempted == 0)
