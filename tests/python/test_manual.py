"""Runs the fenced blocks of each page in turn, in a folder that has the examples.

A block marked `sh` or `python` must succeed. One marked `console` must print what it shows, where
`...` stands for anything. One with a file name after its language is written to that file.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress

import pytest
from conftest import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUNNABLE = [
    page for page in PAGES if re.search("^```(sh|console|python)$", page.read_text(), re.MULTILINE)
]


def stop(group):
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


def execute(command, cleanup):
    """What it leaves running in the background lasts until the page ends."""
    with tempfile.TemporaryFile("w+") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(command, start_new_session=True, **streams)
        cleanup.callback(stop, process.pid)
        status = process.wait(timeout=300)
        output.seek(0)
        return status, output.read()


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_the_commands_work(page, checkout):
    with ExitStack() as cleanup:
        for language, name, text in BLOCK.findall(page.read_text()):
            if name:
                (checkout / name).write_text(text)
            elif language in ("sh", "python"):
                runner = ["bash", "-euo", "pipefail"] if language == "sh" else [sys.executable]
                status, output = execute([*runner, "-c", text], cleanup)
                assert status == 0, f"{text}\n{output}"
            elif language == "console":
                for session in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                    command, _, shown = session.partition("\n")
                    _, output = execute(["bash", "-c", command], cleanup)
                    pattern = ".*".join(map(re.escape, shown.split("...")))
                    assert re.fullmatch(pattern, output, re.DOTALL), f"{command}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_the_options_of_commands_that_are_not_run_exist(page):
    text = page.read_text()
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for command, rest in re.findall(
        r"(?:^    |`)polly-jscop ([a-z+-]+)([^`#\n]*)", text, re.MULTILINE
    ):
        usage = run("polly-jscop", command, "--help") if not command.startswith("-") else ""
        for option in re.findall(r"(?<![\w-])--[a-z][a-z-]*", rest.partition(" -- ")[0]):
            assert option in usage, f"{command} {option}"
