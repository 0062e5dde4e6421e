"""The server that a process starts for itself when it is given none."""

import atexit
import os
import secrets
import subprocess
import threading
from dataclasses import dataclass

from ._binary import Error, binary, run

TOKEN_VARIABLE = "POLLY_JSCOP_TOKEN"

# A subshell stops the server when its input ends, which it does however this process dies. The
# server takes the shell's place, so that whoever kills our children, as Ray does, kills it too.
_KEEPER = 'exec 3<&0; (exec >&-; read _ <&3; kill $$) & exec "$@" 3<&- </dev/null'
_READY = "listening on "


@dataclass
class _Server:
    keeper: subprocess.Popen[str]
    url: str
    token: str


_lock = threading.Lock()
_server: _Server | None = None


def address() -> tuple[str, str]:
    """The URL and the token of the server, which is started if need be."""
    global _server
    with _lock:
        if _server is None:
            _server = _start()
        return _server.url, _server.token


@atexit.register
def stop() -> None:
    global _server
    with _lock:
        server, _server = _server, None
    if server is not None and server.keeper.stdin is not None:
        server.keeper.stdin.close()


def _start() -> _Server:
    command = [binary(), "serve", "--listen", "127.0.0.1:0"]
    token = secrets.token_hex()
    keeper = subprocess.Popen(
        ["/bin/sh", "-c", _KEEPER, "sh", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, TOKEN_VARIABLE: token},
        text=True,
        start_new_session=True,
    )
    assert keeper.stdout is not None
    line = keeper.stdout.readline()
    if not line.startswith(_READY):
        keeper.communicate()
        # The log is not kept, so the failure is repeated for its message.
        run(command, timeout=10)
        raise Error("the local server did not start")
    return _Server(keeper, line.removeprefix(_READY).strip(), token)
