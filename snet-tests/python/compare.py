"""Usage: compare.py SEEDS COMMAND... Compares a program with Python's csv and json modules on random files.

The network reads the long `<n>`, the double `<x>` and the field `s`. It adds 1 to `<n>`.
SNET_STRESS makes it read in chunks of 1 to 512 bytes.
"""

import csv
import io
import json
import os
import random
import subprocess
import sys

PIECES = [
    "a",
    "é",
    "€",
    "😀",
    " ",
    ",",
    ";",
    "\t",
    "|",
    '"',
    '""',
    "\n",
    "\r\n",
    "\r",
    "\\",
    "{",
    "}",
    "},{",
    "}\n{",
    "7",
]


def text(rng):
    return "".join(rng.choices(PIECES, k=rng.choice([0, 1, 3, 8, 90])))


def integer(rng):
    return rng.randrange(-(2**62), 2**62) >> rng.randrange(10, 63)


def double(rng):
    return rng.choice([round(rng.uniform(-999, 999), 2), rng.random() * 10.0 ** rng.randrange(-30, 30)])


def nested(rng, depth=0):
    values = [None, True, integer(rng) * 2**20, double(rng), text(rng)]
    if depth < 3:
        values.append([nested(rng, depth + 1) for _ in range(rng.randrange(3))])
        values.append({text(rng): nested(rng, depth + 1) for _ in range(rng.randrange(3))})
    return rng.choice(values)


def run(rng, flags, data):
    stress = {"SNET_STRESS": str(rng.randrange(1000))} if rng.randrange(4) else {}
    command = [*sys.argv[2:], "-w", rng.choice("125"), *flags]
    done = subprocess.run(command, input=data.encode(), capture_output=True, env=os.environ | stress, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def compare_tables(rng):
    names = ["n", "x", "s", "other", "more"]
    rng.shuffle(names)
    cells = {"n": integer, "x": double, "s": text, "other": text, "more": text}
    rows = [[cells[name](rng) for name in names] for _ in range(rng.choice([1, 30, 1500]))]
    file = io.StringIO(newline="")
    separator, quoting = rng.choice(",;\t|"), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([names, *rows])
    data = file.getvalue()

    def meaning(table, delimiter, step):
        rows = csv.DictReader(io.StringIO(table, newline=""), delimiter=delimiter, strict=True)
        return [row | {"n": int(row["n"]) + step, "x": float(row["x"])} for row in rows]

    result = run(rng, ["--from", "csv", "--decimal", "."], data)
    # A cell that starts with a tab or a CR could be a formula.
    expected = [
        {name: "'" + cell if isinstance(cell, str) and cell[:1] in ("\t", "\r") else cell for name, cell in row.items()}
        for row in meaning(data, separator, 1)
    ]
    assert meaning(result, ",", 0) == expected


def compare_objects(rng):
    def draw():
        known = {
            "n": integer(rng),
            "x": double(rng),
            "s": text(rng),
            "other": nested(rng),
            "k" + text(rng): nested(rng),
        }
        return dict(rng.sample(list(known.items()), rng.randrange(3, 6))) | {"n": known["n"]}

    objects = [draw() for _ in range(rng.choice([1, 30, 600]))]
    style = {"ensure_ascii": rng.random() < 0.5, "indent": rng.choice([None, None, 2])}
    if rng.randrange(2):
        data = json.dumps(objects, **style)
    else:
        data = "".join(json.dumps(it, **style) + rng.choice(["\n", "\r\n"]) for it in objects)
    result = run(rng, ["--from", "plain-json"], data)
    assert [json.loads(line) for line in result.split("\n")[:-1]] == [it | {"n": it["n"] + 1} for it in objects]


for seed in range(int(sys.argv[1])):
    print("seed", seed, flush=True)
    compare_tables(random.Random(seed))
    compare_objects(random.Random(seed))
