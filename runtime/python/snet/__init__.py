"""Parallel streaming networks of Python and C boxes.

>>> def square(n):
...     return {"m": n * n}
>>> net = compile(source="net top { box square((<n>) -> (<m>)); } connect square;", boxes=[square])
>>> list(net.run({"n": n} for n in range(3)))
[{'m': 0}, {'m': 1}, {'m': 4}]
"""

from snet._errors import CompileError, Fault
from snet._network import Network, compile, empty
from snet._run import Results

__all__ = ["CompileError", "Fault", "Network", "Results", "compile", "empty"]
