"""Searches tile sizes and register tiles on Ray: ray_search.py [TRIALS].

With RAY_ADDRESS set it joins that cluster, whose nodes must have polly-jscop, this package and the
source file at the same path. Each worker process starts a server of its own.
"""

import os
import random
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import polly_jscop
import ray

SOURCE = Path(__file__).parent.parent / "recipes" / "product.c"
CLUSTER_FILE = "ray_bootstrap_config.yaml"


def random_script(dice: random.Random) -> str:
    tiles = " ".join(str(dice.choice([48, 96, 192])) for _ in range(3))
    vector = dice.choice([4, 4, 4, 5])
    return f"""
        tile S0.0 {tiles}
        unroll-and-jam S0.3 {dice.choice([2, 4, 6])}
        vectorize S0.{vector} {dice.choice([8, 16, 24])}
    """


def evaluate(
    program: polly_jscop.Program, scop: polly_jscop.Scop, script: str
) -> tuple[polly_jscop.Scop, polly_jscop.Measurement | None]:
    candidate = scop.transform(script)
    return candidate, program.measure(candidate, runs=1) if candidate.verdict else None


@contextmanager
def home_with_cluster_file() -> Iterator[None]:
    """A new Ray asks cloud metadata servers where it runs, unless a file in HOME tells it."""
    if (Path.home() / CLUSTER_FILE).exists():
        yield
        return
    with TemporaryDirectory() as home:
        Path(home, CLUSTER_FILE).write_text("provider: {type: local}\n")
        # Ray's processes must still find what `pip install --user` has installed.
        with patch.dict(os.environ, HOME=home, PYTHONUSERBASE=site.getuserbase()):
            yield


@contextmanager
def cluster() -> Iterator[None]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if os.environ.get("RAY_ADDRESS", "local") not in ("", "local"):
        with ray.init():
            yield
        return
    # One trial at a time, because they would disturb each other's timing.
    with (
        home_with_cluster_file(),
        ray.init(address="local", num_cpus=1, include_dashboard=False, object_store_memory=1 << 27),
    ):
        yield


def main(trials: int) -> None:
    program = polly_jscop.Program(SOURCE, ["-march=native"])
    scop = program.scop("product")
    original = program.measure(scop, runs=1)

    dice = random.Random(0)
    with cluster():
        task = ray.remote(evaluate)
        results = ray.get([task.remote(program, scop, random_script(dice)) for _ in range(trials)])

    timed = [(found.seconds, candidate) for candidate, found in results if found is not None]
    if any(found is not None and found.output != original.output for _, found in results):
        sys.exit("a schedule changed the output")
    print(f"{len(timed)} of {trials} schedules are legal")
    if timed:
        seconds, best = min(timed, key=lambda entry: entry[0])
        print(f"{original.seconds / seconds:.1f}x as fast as the original loops:{best.script}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 32)
