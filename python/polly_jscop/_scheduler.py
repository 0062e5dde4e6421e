"""The decorator that makes an external scheduler of a function."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import TypeVar

from ._replies import Jscop
from ._scop import Scop

Answer = Scop | str | Jscop | None
Function = TypeVar("Function", bound=Callable[[Scop], Answer])

_USAGE = """{0} is a scheduler: it reads JSCoP on standard input. Put

    [schedulers.mine]
    command = ["python3", "{0}"]

into schedulers.toml, and run `polly-jscop schedulers test mine --config schedulers.toml`."""


def scheduler(function: Function) -> Function:
    """Run as a program, the file answers one SCoP with this function, there and then.

    So the function comes last in its file. It returns a Scop, a script, an edited JSCoP file, or
    None to leave the loops alone. In a module that is imported, it stays an ordinary function.
    """
    if function.__module__ != "__main__":
        return function
    if sys.stdin.isatty():
        sys.exit(_USAGE.format(sys.argv[0]))
    # A server that is started from here must not find this scheduler again.
    os.environ.pop("POLLY_JSCOP_CONFIG", None)
    question = json.load(sys.stdin)
    question.pop("dependences", None)
    with redirect_stdout(sys.stderr):
        answer = function(Scop(question))
    if answer is None or isinstance(answer, str):
        answer = {**question, "script": answer or ""}
    json.dump(answer._answer() if isinstance(answer, Scop) else answer, sys.stdout)
    sys.exit()
