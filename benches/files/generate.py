"""Usage: generate.py orders|log|events ROWS SEED. Writes an input of the benchmark of ordinary files."""

import json
import random
import sys
from collections.abc import Iterator

NOTES = ["", "gift", "call first", "fragile", "leave at door", "no bag", "rush", '"ring, then ""knock"""']
AGENTS = ["curl/8.5", "Mozilla/5.0 (X11; Linux x86_64)", "Mozilla/5.0 (Windows NT 10.0; Win64; x64) Gecko/20100101"]
METHODS = ["GET"] * 5 + ["POST", "POST", "PUT"]
STATUSES = [200] * 10 + [201, 301, 304, 404, 500, 503]


def words(rng: random.Random, count: int) -> list[str]:
    return ["".join(rng.choices("aeioubdklmnrst", k=rng.randrange(4, 18))) for _ in range(count)]


def orders(rng: random.Random, rows: int) -> Iterator[str]:
    """CSV, in which a note now and then needs quotes."""
    cities = [word.title() for word in words(rng, 5000)]
    yield "order,day,city,quantity,price,returned,note"
    for order in range(rows):
        r = rng.getrandbits(64)
        cents = (r >> 20) % 99999 + 1
        yield (
            f"{order},2026-{r % 12 + 1:02}-{(r >> 4) % 28 + 1:02},{cities[(r >> 40) % 5000]},{(r >> 10) % 20 + 1},"
            f"{cents // 100}.{cents % 100:02},{int((r >> 56) % 16 == 0)},{NOTES[r >> 61]}"
        )


def log(rng: random.Random, rows: int) -> Iterator[str]:
    """The combined log format, with 10,000 URLs."""
    urls = [f"/{folder}/{page}" for folder in words(rng, 50) for page in words(rng, 200)]
    for row in range(rows):
        r = rng.getrandbits(64)
        time = f"{row // 86400 % 28 + 1:02}/Mar/2026:{row // 3600 % 24:02}:{row // 60 % 60:02}:{row % 60:02} +0000"
        request = f"{METHODS[r >> 16 & 7]} {urls[(r >> 20) % 10000]}{'' if r & 3 else f'?page={r % 50}'} HTTP/1.1"
        reply = f"{STATUSES[r >> 60]} {(r >> 40) % 90000}"
        yield f'10.0.{r & 255}.{r >> 8 & 255} - - [{time}] "{request}" {reply} "-" "{AGENTS[r % 3]}"'


def events(rng: random.Random, rows: int) -> Iterator[str]:
    """JSON Lines, with a nested object."""
    names = words(rng, 5000)
    for row in range(rows):
        r = rng.getrandbits(64)
        event = {
            "id": row,
            "time": f"2026-03-{r % 28 + 1:02}T{(r >> 5) % 24:02}:{(r >> 10) % 60:02}:00Z",
            "method": METHODS[r >> 16 & 7],
            "path": f"/{names[(r >> 20) % 5000]}",
            "status": STATUSES[r >> 60],
            "millis": (r >> 33) % 1200,
            "user": {"name": names[(r >> 45) % 5000], "roles": ["reader", "editor"][: r % 3]},
        }
        yield json.dumps(event, separators=(",", ":"))


if __name__ == "__main__":
    generator = {"orders": orders, "log": log, "events": events}[sys.argv[1]]
    sys.stdout.writelines(line + "\n" for line in generator(random.Random(int(sys.argv[3])), int(sys.argv[2])))
