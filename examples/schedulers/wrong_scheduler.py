"""Wrong on purpose: swaps the last two coordinates of each timestamp, whatever depends on them."""

import json
import re
import sys

LAST_TWO = re.compile(r"(-> \[(?:[^][]*, )?)([^][,]+), ([^][,]+)\]")


def swap(schedule: str) -> str:
    return LAST_TWO.sub(r"\1\3, \2]", schedule)


if __name__ == "__main__":
    scop = json.load(sys.stdin)
    for statement in scop["statements"]:
        statement["schedule"] = swap(statement["schedule"])
    json.dump(scop, sys.stdout)
