#!/usr/bin/env python3
"""Measures the service's throughput and latency with wrk, in about half a minute."""

import json
import shutil
import subprocess
import tempfile
import urllib.request
from pathlib import Path

from harness import HERE, product, serve

SECONDS = 5


def measure(title: str, path: str, body: object, family: str, connections: int) -> None:
    """Each measurement has a fresh server, so that no candidate has been seen before."""
    with tempfile.TemporaryDirectory() as name, serve(Path(name)) as server:
        text = json.dumps(body)
        (Path(name) / "body").write_text(text)
        if family == "never":
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            opener.open(server.url + path, text.encode()).read()
        command = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}s", "-s", f"{HERE}/requests.lua"]
        command += [server.url + path, "--", f"{name}/body", family]
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    result = json.loads(output.splitlines()[-1])
    if result["wrong"]:
        raise SystemExit(f"{title}: {result['wrong']} requests failed or got a wrong reply")
    figures = f"{result['rate']:10.0f} {result['median']:10.2f} {result['p99']:8.2f}"
    print(f"{title:28} {connections:7} {figures}", flush=True)


def main() -> None:
    if shutil.which("wrk") is None:
        raise SystemExit("wrk is missing: install Debian's package `wrk`")
    print(f"{'':28} clients requests/s  median ms   p99 ms")
    candidates = {"original": product(), "candidate": product("TIMESTAMP")}
    for family in ("skewed", "tiled"):
        for connections in (1, 8):
            measure(
                f"validate, distinct, {family}", "/v1/validate", candidates, family, connections
            )
    measure("optimize, cached", "/v1/optimize", {"jscop": product()}, "never", 32)


if __name__ == "__main__":
    main()
