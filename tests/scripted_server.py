"""An OpenAI-compatible server on loopback that answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    status: int = 200
    body: object = ""  # text as it is, anything else as JSON
    headers: dict = field(default_factory=dict)


HANG, DROP = object(), object()
_DEFAULT_MODEL = "model-1"


def chat(content="Fine.", finish="stop", usage=None, model=_DEFAULT_MODEL, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    return Raw(200, {"model": model, "system_fingerprint": "fp_1", "choices": [choice], "usage": usage})


def error(status, message="", headers=None, **more):
    return Raw(status, {"error": {"message": message, **more}}, headers or {})


def in_turn(*responses):
    """A script that gives these responses, and the last one from then on."""
    left = list(responses)
    return lambda body: left.pop(0) if left[1:] else left[0]


def _named(response, request):
    """Unless the script names a model, the reply gives a dated name of the one that was asked for."""
    asked = (request or {}).get("model", "model")
    has_default = isinstance(response.body, dict) and response.body.get("model") == _DEFAULT_MODEL
    if asked == "model" or not has_default:
        return response
    return replace(response, body={**response.body, "model": f"{asked}-2025-01-01"})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.bodies.append(body)
        self.server.paths.append(self.path)
        self.server.keys.append(self.headers.get("Authorization"))
        response = self.server.script(body)
        if response is HANG:
            self.server.closing.wait()
        elif response is not DROP:
            with suppress(ConnectionError):
                self.send(_named(chat(response) if isinstance(response, str) else response, body))

    do_GET = do_POST

    def send(self, response):
        content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        for name, value in {"Content-Length": len(content), **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.closing = script, threading.Event()
        self.bodies, self.paths, self.keys = [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.source = f"{self.url}#model"


@contextmanager
def scripted_server(script, tls=None):
    """`script(body)` returns the answer's text, a `Raw` response, `HANG` or `DROP`. A GET has no body."""
    with Server(script) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
