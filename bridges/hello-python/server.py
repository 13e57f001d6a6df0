"""A whole bridge to copy, in Python's standard library. It runs on the owner's computer.

The daemon starts this program with `--port N`, and then talks to it over HTTP:

- A GET is a health check.
- A POST to /command runs a verb. `bridge.json` lists the verbs, and `VERBS` has their handlers.

docs/bridges.md describes the whole contract.
"""

import argparse
import hmac
import json
import os
import urllib.error
import urllib.request
from collections.abc import Callable
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

JsonObject = dict[str, Any]

# The daemon sets these variables when it starts the bridge.
TOKEN = os.environ["ADOM_BRIDGE_TOKEN"]
DAEMON_URL = os.environ["ADOM_DIRECT_API_URL"]
BIND_HOST = os.environ["ADOM_BIND_HOST"]

TOKEN_HEADER = "X-Adom-Bridge-Token"

# These headers identify a call. A callback that repeats them has that call's permissions.
CALL_HEADERS = [
    "X-Adom-Caller-Thread",
    "X-Adom-Caller-Container",
    "X-Adom-Caller-Reason",
    "X-Adom-Call-Token",
]

# The daemon is on this computer, so a proxy that the environment names must not be used.
DIRECT_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Call:
    """One call of a verb: its arguments, and the means to call the daemon on its behalf."""

    def __init__(self, args: JsonObject, headers: Message) -> None:
        self.args = args
        self._headers = {name: headers[name] for name in CALL_HEADERS if name in headers}

    def call_daemon(self, verb: str, args: JsonObject) -> JsonObject:
        """Run one of the daemon's verbs with this call's permissions, and return its reply."""
        request = urllib.request.Request(
            f"{DAEMON_URL}/command",
            data=json.dumps({"command": verb, "args": args}).encode(),
            headers={**self._headers, TOKEN_HEADER: TOKEN},
        )
        try:
            response = DIRECT_OPENER.open(request)
        except urllib.error.HTTPError as error:
            # A refusal has a JSON reply too, which says why.
            response = error
        with response:
            reply: JsonObject = json.load(response)
        return reply


def ping(_call: Call) -> JsonObject:
    """Show that the bridge answers."""
    return {"success": True, "output": "pong", "language": "python"}


def echo(call: Call) -> JsonObject:
    """Say the caller's message back."""
    message = call.args.get("message", "")
    return {"success": True, "output": message, "echoed": message, "language": "python"}


def count_windows(call: Call) -> JsonObject:
    """Count the desktop's windows, by calling back to the daemon."""
    reply = call.call_daemon("desktop_list_windows", {})
    if not reply["success"]:
        # The daemon's own error tells the caller what to do about it.
        return reply
    return {"success": True, "count": len(reply["windows"])}


VERBS: dict[str, Callable[[Call], JsonObject]] = {
    "hellopy_ping": ping,
    "hellopy_echo": echo,
    "hellopy_windows": count_windows,
}


def run_verb(verb: str, call: Call) -> JsonObject:
    """Run a verb. The daemon passes on any name with the bridge's prefix, known or not."""
    handler = VERBS.get(verb)
    if handler is None:
        return {"success": False, "errorCode": "unknown_verb", "error": f"There is no verb {verb}."}
    return handler(call)


class RequestHandler(BaseHTTPRequestHandler):
    """Answers the daemon's HTTP requests."""

    def do_GET(self) -> None:
        """Answer a health check."""
        health = {"led": "green", "summary": "Ready", "tooltip": "Waiting for a call."}
        self.send_json(HTTPStatus.OK, health)

    def do_POST(self) -> None:
        """Run the verb that the request names."""
        if not self.is_from_daemon():
            refusal = {"success": False, "error": "This bridge answers only its daemon."}
            self.send_json(HTTPStatus.UNAUTHORIZED, refusal)
            return

        length = int(self.headers["Content-Length"])
        body = json.loads(self.rfile.read(length))
        verb = body["command"]
        # What a bridge prints becomes its log. Arguments may be private, so they stay out of it.
        print(verb)

        reply = run_verb(verb, Call(body["args"], self.headers))
        self.send_json(HTTPStatus.OK, reply)

    def is_from_daemon(self) -> bool:
        """Check the token, which only the daemon has. Any local program can reach the port."""
        token = self.headers.get(TOKEN_HEADER, "")
        return hmac.compare_digest(token.encode(), TOKEN.encode())

    def send_json(self, status: HTTPStatus, body: JsonObject) -> None:
        """Send a whole response."""
        content = json.dumps(body).encode()
        # Unlike `send_response`, this does not add a line to the log for every health check.
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


def main() -> None:
    """Serve on the port that the daemon has chosen, until the daemon ends this process."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, required=True)
    port = parser.parse_args().port

    # Each request gets a thread, so that health checks are answered during a long verb.
    server = ThreadingHTTPServer((BIND_HOST, port), RequestHandler)
    server.serve_forever()


if __name__ == "__main__":
    main()
