"""The islpy scheduler as an HTTP service on loopback: islpy_service.py [PORT]."""

import json
import sys
import traceback
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer

from islpy_scheduler import reschedule

DEFAULT_PORT = 7879


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        try:
            scop = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.reply(HTTPStatus.OK, "application/json", json.dumps(reschedule(scop)))
        except Exception:  # noqa: BLE001
            # polly-jscop shows the end of this text, as it does a command's standard error.
            self.reply(HTTPStatus.INTERNAL_SERVER_ERROR, "text/plain", traceback.format_exc())

    def reply(self, status: HTTPStatus, media_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_PORT
    # One request at a time, because an isl context must stay on one thread.
    with HTTPServer(("127.0.0.1", port), Handler) as server:
        print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
