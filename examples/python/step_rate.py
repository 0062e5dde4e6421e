"""Measures how many steps a second are applied and checked on a matrix product."""

import random
import time
from pathlib import Path

import polly_jscop

SAMPLE = Path(__file__).parent.parent / "schedulers" / "samples" / "product.jscop"
WALKS = 400


def main() -> None:
    start = polly_jscop.load(SAMPLE).transform("")
    dice = random.Random(0)
    steps = legal = 0
    began = time.perf_counter()
    for walk in range(WALKS):
        outer, inner = sorted(dice.sample(range(3), 2))
        sizes = " ".join(str(dice.randint(2, 99)) for _ in range(dice.randint(1, 3)))
        scop = start
        for step in [
            # The comment keeps every reply out of the server's cache.
            f"interchange S1.{outer} S1.{inner} # {walk}",
            f"skew S1.{outer} S1.{inner} {dice.randint(-2, 2)}",
            f"tile S1.0 {sizes}",
            f"parallel S1.{dice.randrange(3)}",
        ]:
            scop = scop.transform(step)
            steps, legal = steps + 1, legal + bool(scop.verdict)
    seconds = time.perf_counter() - began
    print(f"{steps / seconds:.0f} steps a second; {legal} of {steps} are legal")


if __name__ == "__main__":
    main()
