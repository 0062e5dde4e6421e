"""What the load tests share: a server of their own on loopback, and a SCoP to send it."""

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
BINARY = os.environ.get("POLLY_JSCOP_BIN", str(REPOSITORY / "target/release/polly-jscop"))

Jscop = dict[str, Any]


@dataclass
class Server:
    process: subprocess.Popen[str]
    url: str


@contextlib.contextmanager
def serve(directory: Path, config: str = "") -> Iterator[Server]:
    """The log is written to a file, as it would be in production."""
    (directory / "config.toml").write_text(config)
    command = [BINARY, "serve", "--listen", "127.0.0.1:0", "--config", "config.toml"]
    environment = {name: value for name, value in os.environ.items() if name != "POLLY_JSCOP_TOKEN"}
    if not Path(BINARY).is_file():
        raise SystemExit(f"{BINARY} is missing: run `cargo build --release`")
    command[0] = str(Path(BINARY).resolve())
    with (
        (directory / "log").open("w") as log,
        subprocess.Popen(
            command, cwd=directory, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process,
    ):
        try:
            assert process.stdout is not None
            greeting = process.stdout.readline()
            if not greeting:
                raise SystemExit((directory / "log").read_text())
            yield Server(process, greeting.split()[-1])
        finally:
            process.terminate()


def product(timestamp: str | None = None) -> Jscop:
    """The matrix product; with a timestamp, its three-loop statement runs at that."""
    scop: Jscop = json.loads((REPOSITORY / "examples/schedulers/samples/product.jscop").read_text())
    if timestamp is not None:
        scop["statements"][0]["schedule"] = "[n] -> { S0[i, j] -> [0, i, j] }"
        scop["statements"][1]["schedule"] = f"[n] -> {{ S1[i, j, k] -> [1, {timestamp}] }}"
    return scop
