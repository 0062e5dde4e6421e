"""Finding polly-jscop, and running programs."""

import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

StrPath = str | os.PathLike[str]


class Error(Exception):
    """polly-jscop, or a program that it built, could not do what was asked."""


def binary() -> str:
    found = shutil.which(os.environ.get("POLLY_JSCOP_BIN") or "polly-jscop")
    if found is None:
        raise Error("cannot find polly-jscop: put it on PATH, or set POLLY_JSCOP_BIN to its path")
    return found


def run(command: Sequence[StrPath], timeout: float | None = None) -> tuple[str, str]:
    """The standard output and error of a command that must succeed."""
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="backslashreplace",
        start_new_session=True,
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise Error(f"{command[0]} did not end within {timeout} s") from None
        finally:
            # Whatever it has started would disturb later timings.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode != 0:
        raise Error(f"{command[0]} ended with status {process.returncode}:\n{stderr.rstrip()}")
    return stdout, stderr
