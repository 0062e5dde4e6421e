#!/usr/bin/env python3
"""Mixes good requests with bad ones, misbehaving tools and killed workers, at 64 connections.

Fails unless every reply is right or an honest 429 or 503, and no process is left.
"""

import argparse
import collections
import contextlib
import http.client
import json
import os
import random
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import REPOSITORY, Jscop, Server, product, serve

CONNECTIONS = 64
KILL_SECONDS = 1.0
# The cache is small, so that it is full early and any later growth is a leak.
CONFIG = """
[server]
queue = 40
cache-mib = 2
request-seconds = 2

[schedulers]
echo = { command = ["cat"] }
hangs = { command = ["sleep", "1000"], timeout-seconds = 0.3 }
dies = { command = ["sh", "-c", "echo last words >&2; kill -s ABRT $$"] }
floods = { command = ["yes"] }
babbles = { command = ["echo", "nonsense"] }
forks = { command = ["sh", "-c", "sleep 1000 & setsid sleep 1000 & wait"], timeout-seconds = 0.3 }
"""


@dataclass
class Request:
    kind: str
    path: str
    body: str
    status: int = 200
    verdict: str | None = None
    # The client leaves without its answer.
    leaves: bool = False


def validation(kind: str, candidate: Jscop, status: int, verdict: str | None) -> Request:
    body = json.dumps({"original": product(), "candidate": candidate})
    return Request(kind, "/v1/validate", body, status, verdict)


def optimization(kind: str, verdict: str, **keys: object) -> Request:
    return Request(kind, "/v1/optimize", json.dumps({"jscop": product(), **keys}), 200, verdict)


def fresh() -> int:
    return random.randrange(1, 1 << 30)


def renamed() -> Jscop:
    return {**product(), "name": str(fresh())}


def hard() -> Request:
    scop = json.loads((REPOSITORY / "tests/service/hard.jscop").read_text())
    return optimization("too hard", "unknown", jscop=scop)


def misbehaving() -> Request:
    tool = random.choice(["hangs", "dies", "floods", "babbles", "forks"])
    return optimization(f"tool {tool}", "unknown", scheduler=tool)


def abandoned() -> Request:
    request = optimization("client leaves", "unknown", scheduler="forks")
    request.leaves = True
    return request


def truncated() -> Request:
    body = json.dumps({"jscop": product()})
    return Request("bad JSON", "/v1/optimize", body[: random.randrange(len(body))], 400)


OVER_BUDGET = {"budgets": {"check": 10}}
MIX: list[tuple[float, Callable[[], Request]]] = [
    (30, lambda: validation("legal", product(f"i, k + {fresh()}, j"), 200, "legal")),
    (15, lambda: validation("illegal", product(f"i, {fresh()} - k, j"), 200, "illegal")),
    (15, lambda: optimization("cached", "legal")),
    (10, lambda: optimization("new SCoP", "legal", jscop=renamed(), scheduler="isl")),
    (3, lambda: optimization("good tool", "legal", scheduler="echo")),
    (10, truncated),
    (5, lambda: validation("bad isl", product("i, ((("), 422, None)),
    (5, lambda: optimization("over budget", "unknown", options=OVER_BUDGET)),
    (0.02, hard),
    (2, misbehaving),
    (0.5, abandoned),
]


def exchange(connection: http.client.HTTPConnection, request: Request) -> str:
    connection.request("POST", request.path, request.body.encode())
    if request.leaves:
        time.sleep(0.05)
        connection.close()
        return "left"
    reply = connection.getresponse()
    document = json.loads(reply.read())
    if reply.status in (429, 503) and reply.getheader("Retry-After"):
        time.sleep(0.05)
        return str(reply.status)
    has_schedule = request.path == "/v1/optimize" and request.verdict == "legal"
    found = (reply.status, document.get("verdict"), "jscop" in document)
    if found == (request.status, request.verdict, has_schedule):
        return "right"
    return f"WRONG {found} {document.get('reason', document.get('detail'))}"


def client(server: Server, stop: threading.Event) -> collections.Counter[tuple[str, str]]:
    counts: collections.Counter[tuple[str, str]] = collections.Counter()
    weights, makers = zip(*MIX, strict=True)
    address = server.url.removeprefix("http://")
    with contextlib.closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        while not stop.is_set():
            request = random.choices(makers, weights)[0]()
            counts[request.kind, exchange(connection, request)] += 1
    return counts


def processes(directory: Path) -> dict[int, dict[str, str]]:
    """The status of each process that runs in the server's directory: it and its descendants."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (entry / "cwd").readlink() == directory:
                status = dict(
                    line.split(":\t", 1)
                    for line in (entry / "status").read_text().splitlines()
                    if ":\t" in line
                )
                found[int(entry.name)] = status | {"Command": (entry / "cmdline").read_text()}
    return found


def workers(server: Server, directory: Path) -> list[int]:
    return [
        pid
        for pid, status in processes(directory).items()
        if int(status["PPid"]) == server.process.pid and status["Command"].endswith("\0worker\0")
    ]


def resident_mib(status: dict[str, str]) -> float:
    return int(status.get("VmRSS", "0 kB").split()[0]) / 1024


def disturb(server: Server, directory: Path, seconds: float) -> None:
    """Kills one of the server's workers every second, and reports on memory ten times."""
    start, reports = time.monotonic(), 0
    while (elapsed := time.monotonic() - start) < seconds:
        time.sleep(KILL_SECONDS)
        if victims := workers(server, directory):
            with contextlib.suppress(ProcessLookupError):
                os.kill(random.choice(victims), signal.SIGKILL)
        if elapsed >= reports * seconds / 10:
            reports += 1
            sizes = {pid: resident_mib(status) for pid, status in processes(directory).items()}
            own, total = sizes[server.process.pid], sum(sizes.values())
            print(f"{elapsed:5.0f} s: server {own:.1f} MiB, all {total:.1f} MiB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as name:
        directory, stop = Path(name).resolve(), threading.Event()
        with serve(directory, CONFIG) as server, ThreadPoolExecutor(CONNECTIONS) as pool:
            clients = [pool.submit(client, server, stop) for _ in range(CONNECTIONS)]
            try:
                disturb(server, directory, seconds)
            finally:
                stop.set()
            counts: collections.Counter[tuple[str, str]] = collections.Counter()
            for finished in clients:
                counts += finished.result()
            time.sleep(1)
            idle = {server.process.pid, *workers(server, directory)}
            strays = set(processes(directory)) - idle
        strays |= set(processes(directory))
    for (kind, result), count in sorted(counts.items()):
        print(f"{count:8} {kind}: {result}")
    wrong = sum(count for (_, result), count in counts.items() if result.startswith("WRONG"))
    print(f"{counts.total()} requests, {wrong} wrong replies, {len(strays)} processes left")
    if wrong or strays or server.process.returncode != 0 or not counts["legal", "right"]:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
