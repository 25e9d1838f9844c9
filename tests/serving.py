"""An OpenAI-compatible server on loopback that answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def opinion(relation, confidence=0.9, reason="They ask the same.") -> str:
    return json.dumps({"relation": relation, "confidence": confidence, "reason": reason})


def asked(request) -> str:
    return request["messages"][-1]["content"]


@contextmanager
def serving(answer):
    """`answer(request)` gives a text, a status, a body, a pair of those two, or None to hang up."""
    seen = SimpleNamespace(requests=[], keys=[], paths=[], url="")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.requests.append(request)
            seen.paths.append(self.path)
            seen.keys.append(self.headers["Authorization"])
            status, body = 200, answer(request)
            if body is None:
                return
            if isinstance(body, int):
                status, body = body, {"error": {"message": f"no: {seen.keys[-1]}"}}
            elif isinstance(body, tuple):
                status, body = body
            elif isinstance(body, str):
                body = {"choices": [{"message": {"content": body}, "finish_reason": "stop"}]}
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        seen.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield seen
        finally:
            server.shutdown()
