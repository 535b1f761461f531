"""Usage: plot.py PAGE. Prints an SVG of the tables of workloads and of ordinary files in the page on performance."""

import math
import re
import sys
from dataclasses import dataclass
from html import escape
from itertools import takewhile
from pathlib import Path

WIDTH, LEFT, RIGHT, ROW_HEIGHT = 800, 190, 750, 26
BLUE, ORANGE, GREY = "#0b62b3", "#d55e00", "#777777"

Row = dict[str, str]


@dataclass
class Panel:
    title: str
    colours: dict[str, str]
    """The colour of each series."""
    rows: list[tuple[str, Row]]
    """A name, and for each series a cell of the table, which may be empty."""


def table(page: str, first_heading: str, second_heading: str) -> list[Row]:
    """The rows of the table that begins with these two columns."""
    start = page.index(f"| {first_heading} | {second_heading} |")
    lines = takewhile(lambda line: line.startswith("|"), page[start:].splitlines())
    headings, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def workloads(page: str) -> Panel:
    rows = [(row["Workload"], row) for row in table(page, "Workload", "Sequential C, ms")]
    colours = {"snetc": BLUE, "oneTBB, batched": ORANGE, "oneTBB": GREY}
    return Panel("Workloads: wall time on two cores over that of sequential C", colours, rows)


def files(page: str) -> Panel:
    rows: list[tuple[str, Row]] = []
    job: Row = {}
    for row in table(page, "Job", "Input, MB"):
        # A row without a job is a further peer of the job above it.
        job = row if row["Job"] else job
        name = f"{job['Job']}, {row['Peer'].split()[0]}"
        rows.append((name, {"snetc": job["snetc, ms"], "the peer": row["Peer, ms"]}))
    return Panel("Ordinary files: wall time in ms", {"snetc": BLUE, "the peer": ORANGE}, rows)


def figures(cell: str) -> list[float]:
    """The median, the least and the greatest value in a cell like `0.50 (0.39–0.63)`."""
    return [float(number) for number in re.findall(r"[\d.]+", cell)]


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{colour}"/>'


def draw(panel: Panel, top: int) -> tuple[list[str], int]:
    """The elements of a dot plot on a logarithmic axis, and the height at which it ends."""
    values = [value for _, row in panel.rows for series in panel.colours for value in figures(row[series])]
    steps = [digit * 10.0**power for power in range(-3, 7) for digit in (1, 2, 5)]
    least = max(step for step in steps if step <= min(values))
    greatest = min(step for step in steps if step >= max(values))

    def x(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(value / least) / math.log(greatest / least)

    first, bottom = top + 56, top + 56 + ROW_HEIGHT * len(panel.rows)
    parts = [text(16, top + 22, panel.title, 'font-weight="bold" font-size="14"')]
    for index, (series, colour) in enumerate(panel.colours.items()):
        parts += [dot(LEFT + 150 * index, top + 41, colour), text(LEFT + 150 * index + 9, top + 45, series)]
    for index in range(0, len(panel.rows), 2):
        y = first + ROW_HEIGHT * index
        parts.append(f'<rect x="16" y="{y}" width="{RIGHT - 16}" height="{ROW_HEIGHT}" fill="#f3f3f3"/>')
    for step in (step for step in steps if least <= step <= greatest):
        parts.append(line(x(step), first, x(step), bottom, "#888888" if step == 1 else "#d8d8d8"))
        parts.append(text(x(step), bottom + 16, f"{step:,g}", 'text-anchor="middle"'))
    for index, (name, row) in enumerate(panel.rows):
        middle = first + ROW_HEIGHT * (index + 0.5)
        parts.append(text(LEFT - 12, middle + 4, name, 'text-anchor="end"'))
        present = [series for series in panel.colours if row[series]]
        for place, series in enumerate(present):
            median, low, high = map(x, figures(row[series]))
            level, colour = middle + 7 * (place - (len(present) - 1) / 2), panel.colours[series]
            parts += [line(low, level, high, level, colour), dot(median, level, colour)]
    return parts, bottom + 28


def main() -> None:
    page = Path(sys.argv[1]).read_text(encoding="utf-8")
    upper, height = draw(workloads(page), 0)
    lower, height = draw(files(page), height)
    caption = text(16, height + 10, "Left is faster. A dot is the median, and its line the range over the rounds.")
    size = f'width="{WIDTH}" height="{height + 24}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(f'<rect {size} fill="white"/>', *upper, *lower, caption, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
