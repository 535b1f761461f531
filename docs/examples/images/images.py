"""Makes noisy frames with some discs in each, and has the network count them."""

from collections.abc import Iterator
from typing import Any

import numpy
import snet
from numpy.typing import NDArray


def blur(image: NDArray[Any]) -> dict[str, object]:
    """The mean of 5 by 5 pixels, written straight into a field."""
    height, width = image.shape
    padded = numpy.pad(image, 2, "edge").astype(numpy.uint16)
    rows = sum(padded[y : y + height] for y in range(5))
    result = snet.empty(image.shape, numpy.uint8)
    result[:] = sum(numpy.asarray(rows)[:, x : x + width] for x in range(5)) // 25
    return {"image": result}


def measure(regions: NDArray[Any]) -> dict[str, object]:
    return {"largest": numpy.bincount(regions.ravel())[1:].max(initial=0)}


def frames(count: int) -> Iterator[dict[str, object]]:
    y, x = numpy.ogrid[:480, :640]
    for frame in range(count):
        image = numpy.full((480, 640), 40, numpy.uint8)
        for disc in range(frame):
            image[(x - 90 - 150 * disc) ** 2 + (y - 240) ** 2 < (20 + 10 * disc) ** 2] = 220
        image[(x * 7 + y * 13) % 41 == 0] ^= 0xFF
        yield {"frame": frame, "image": image}


if __name__ == "__main__":
    net = snet.compile("images.snet", "label.c", boxes=[blur, measure])
    for result in net.run(frames(5)):
        print("frame {frame}: {blobs} blobs, the largest of {largest} pixels".format(**result))
