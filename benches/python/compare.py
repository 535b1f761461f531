"""Usage: compare.py [ROUNDS]. Times the Python package on two workers beside NumPy, a process pool and a plain loop.

Each round runs both sides of a comparison, and checks that they agree. The first round only warms up.
"""

import multiprocessing
import random
import re
import statistics
import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
import snet

WORKLOAD = Path(__file__).parents[1] / "workloads/filter-chain/filter_chain.snet"
# Six filters with the operations that cost NumPy least.
CHEAP = ["x*3+1", "x^(x>>5)", "x*5-7", "x^(x<<3)", "(x&1048575)+11", "x*x+3"]


def compare(name: str, ours: Callable[[], Any], theirs: Callable[[], Any], rounds: int) -> None:
    times = []
    for _ in range(rounds + 1):
        began, first = time.perf_counter(), ours()
        middle, second = time.perf_counter(), theirs()
        times.append((middle - began, time.perf_counter() - middle))
        assert numpy.array_equal(first, second), name
    milliseconds = [f"{1e3 * statistics.median(side):.0f}" for side in zip(*times[1:], strict=True)]
    ratios = [first / second for first, second in times[1:]]
    spread = f"{statistics.median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})"
    print(f"| {name} | {' | '.join(milliseconds)} | {spread} |", flush=True)


def in_numpy(chain: str) -> str:
    """Python's statements for filters that each set one tag. Both languages agree on the operators that occur."""
    statements = []
    for text in chain.split(".."):
        (tag, first), *others = [it for it in re.findall(r"<(\w)=(.*?)>[,}]", text) if it[0] != it[1]]
        guard = re.search(r"if <(.*?)> then", text)
        statements.append(f"{tag} = " + (f"numpy.where({guard[1]}, {first}, {others[0][1]})" if guard else first))
    return "\n".join(statements).replace("/", "//")


def filters(name: str, chain: str, table: dict[str, Any], rounds: int) -> None:
    net, statements = snet.compile(source=f"net top connect {chain};"), in_numpy(chain)

    def with_numpy() -> Any:
        variables = table | {"numpy": numpy}
        exec(statements, variables)  # noqa: S102 (they come from our own workload)
        return variables["x"]

    compare(name, lambda: net.run_columns(table, workers=2)["x"], with_numpy, rounds)


def columns(rounds: int) -> None:
    numbers = numpy.arange(10_000_000, dtype=numpy.int32)
    chain = WORKLOAD.read_text().split("net chain\n  connect")[1].split(";")[0]
    table = {"x": numbers % 1000003, "y": numbers % 65521, "z": numbers % 8191}
    filters("The 32 filters of filter-chain, NumPy", chain, table, rounds)
    cheap = " .. ".join(f"[{{<x>}} -> {{<x=({step})>}}]" for step in CHEAP)
    filters("Six filters without division, NumPy", cheap, {"x": numbers}, rounds)


def small(n: int) -> dict[str, int]:
    return {"m": n + 1}


def small_records(rounds: int) -> None:
    net = snet.compile(source="net top { box small((<n>) -> (<m>)); } connect small;", boxes=[small])
    numbers = range(50_000)
    with multiprocessing.Pool(2) as pool:
        compare(
            "Small records, `Pool.imap`",
            lambda: [it["m"] for it in net.run(({"n": n} for n in numbers), workers=2)],
            lambda: [it["m"] for it in pool.imap(small, numbers)],
            rounds,
        )


def pack(block: bytes) -> dict[str, int]:
    return {"size": len(zlib.compress(block))}


def farm(rounds: int) -> None:
    net = snet.compile(source="net top { box pack((block) -> (<size>)); } connect pack;", boxes=[pack])
    text, length = bytes(random.Random(1).choices(b"etaoin shrdlu", k=1 << 20)), 16_000
    for _ in range(3):
        began = time.perf_counter()
        for _ in range(50):
            pack(text[:length])
        length = int(length * 0.050 / (time.perf_counter() - began))
    blocks = [text[start : start + length] for start in range(1000)]
    compare(
        "zlib calls of 1 ms, a loop",
        lambda: [it["size"] for it in net.run(({"block": block} for block in blocks), workers=2)],
        lambda: [pack(block)["size"] for block in blocks],
        rounds,
    )


if __name__ == "__main__":
    print("| Job, and what it is compared with | snet, ms | The other, ms | Ratio |\n|---|---|---|---|")
    for job in columns, small_records, farm:
        job(int(sys.argv[1]) if sys.argv[1:] else 9)
