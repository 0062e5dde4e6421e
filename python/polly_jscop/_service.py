"""Requests to the HTTP service."""

import json
import os
import threading
import time
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from . import _local
from ._binary import Error

_ATTEMPTS = 4
# Longer than a server's default wait in the queue and limit on a request together.
_TIMEOUT_SECONDS = 90
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)

_connections = threading.local()


class RequestError(Error):
    """The service refused a request, as it does a mistyped script."""


@dataclass(frozen=True)
class Service:
    """The server at `url`, with the token in POLLY_JSCOP_TOKEN.

    With no URL, each process that uses the object starts a server of its own.
    """

    url: str | None = None

    def schedulers(self) -> list[str]:
        return [entry["name"] for entry in self.request("/v1/schedulers")["schedulers"]]

    def request(self, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        """The reply to a POST, or to a GET if there is no body."""
        payload = None if body is None else json.dumps(body).encode()
        for attempt in range(_ATTEMPTS):
            try:
                status, text = self._exchange(path, payload)
            except (OSError, HTTPException) as error:
                cause = f"no answer: {error}"
                if isinstance(error, TimeoutError):
                    break
                # An idle connection may have been closed, or our own server killed.
                if self.url is None and isinstance(error, ConnectionRefusedError):
                    _local.stop()
                continue
            if status == HTTPStatus.OK:
                return dict(json.loads(text))
            cause = _detail(status, text)
            if status not in _BUSY:
                raise RequestError(cause)
            time.sleep(attempt + 1)
        raise Error(f"{self.url or 'the local server'}: {cause}")

    def _exchange(self, path: str, payload: bytes | None) -> tuple[int, bytes]:
        if self.url is None:
            url, token = _local.address()
        else:
            url, token = self.url, os.environ.get(_local.TOKEN_VARIABLE, "").strip()
        headers = {"Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        connection = _connection(url)
        try:
            method = "GET" if payload is None else "POST"
            connection.request(method, urlsplit(url).path.rstrip("/") + path, payload, headers)
            response = connection.getresponse()
            return response.status, response.read()
        except BaseException:
            connection.close()
            raise


def _connection(url: str) -> HTTPConnection:
    """One for each thread, and never one that a forked process has inherited."""
    known: dict[str, HTTPConnection] = vars(_connections)
    key = f"{os.getpid()} {url}"
    if key not in known:
        parts = urlsplit(url)
        kind = {"http": HTTPConnection, "https": HTTPSConnection}.get(parts.scheme)
        if kind is None or not parts.netloc:
            raise Error(f"{url}: a server's URL has the form http://HOST:PORT")
        known[key] = kind(parts.netloc, timeout=_TIMEOUT_SECONDS)
    return known[key]


def _detail(status: int, text: bytes) -> str:
    try:
        return str(json.loads(text)["detail"])
    except (ValueError, KeyError, TypeError):
        return f"HTTP status {status}"
