"""These tests use the installed wheel, and the binary that POLLY_JSCOP_BIN names."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import polly_jscop
import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "examples/schedulers/samples"

BINARY = Path(os.environ.setdefault("POLLY_JSCOP_BIN", str(ROOT / "target/release/polly-jscop")))
os.environ["PATH"] = os.pathsep.join(
    [str(BINARY.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
)


def sample(name, service=None):
    return polly_jscop.load(SAMPLES / f"{name}.jscop", service)


def run(*command, status=0, **options):
    """Standard output, then standard error."""
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, timeout=300, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@contextmanager
def serving(**variables):
    command = [BINARY, "serve", "--listen", "127.0.0.1:0"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env={**os.environ, **variables}, **options) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """The working directory, with the examples where a checkout has them."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path
