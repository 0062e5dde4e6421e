"""Tiles the first two iterators of each OpenScop statement, legal or not.

As Pluto does, it puts the tile iterators into the domain, ahead of the original ones.
"""

import sys
from collections.abc import Iterator

SIZE = 8
Rows = list[list[int]]


def read_matrix(lines: Iterator[str]) -> tuple[list[int], Rows]:
    count, _, *dimensions = map(int, next(lines).split())
    return dimensions, [[int(word) for word in next(lines).split()] for _ in range(count)]


def print_matrix(dimensions: list[int], rows: Rows) -> None:
    print(len(rows), sum(dimensions) + 2, *dimensions)
    for row in rows:
        print(*row, "## a comment")


def row_of(width: int, entries: dict[int, int]) -> list[int]:
    return [entries.get(column, 0) for column in range(width)]


def tile_domain(dimensions: list[int], rows: Rows) -> None:
    width = sum(dimensions) + 4
    rows = [[row[0], 0, 0, *row[1:]] for row in rows]
    for tile in (1, 2):
        rows.append(row_of(width, {0: 1, tile: -SIZE, tile + 2: 1}))
        rows.append(row_of(width, {0: 1, tile: SIZE, tile + 2: -1, width - 1: SIZE - 1}))
    print_matrix([dimensions[0] + 2, *dimensions[1:]], rows)


def tile_scattering(dimensions: list[int], rows: Rows) -> None:
    outputs, inputs, *rest = dimensions
    width = sum(dimensions) + 6
    tiles = [row_of(width, {tile: -1, outputs + 2 + tile: 1}) for tile in (1, 2)]
    points = [[0, 0, 0, *row[1 : outputs + 1], 0, 0, *row[outputs + 1 :]] for row in rows]
    print_matrix([outputs + 2, inputs + 2, *rest], tiles + points)


if __name__ == "__main__":
    print("[tiler] starting")
    source = iter(sys.stdin.read().splitlines())
    for line in source:
        print(line)
        if line == "DOMAIN":
            tile_domain(*read_matrix(source))
        elif line == "SCATTERING":
            tile_scattering(*read_matrix(source))
