"""gs://, against as much of Google's JSON API as reading needs, on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from tests.scanning.test_scan import PLANTED, ROWS, pairs, scan
from tests.support import FORMATS

pytestmark = pytest.mark.slow

OBJECTS = {f"web/{name}": FORMATS[name](ROWS) for name in ("a.jsonl.gz", "a.parquet")}


def described(name):
    times = dict.fromkeys(("updated", "timeCreated"), "2026-01-01T00:00:00Z")
    size = str(len(OBJECTS[name]))
    return {"bucket": "data", "name": name, "size": size, "generation": "1", "etag": size, **times}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query, name = parse_qs(url.query), unquote(url.path.partition("/b/data/o")[2][1:])
        if not name:
            prefix = query.get("prefix", [""])[0]
            found = [described(each) for each in OBJECTS if each.startswith(prefix)]
            self.send(200, json.dumps({"items": found}).encode())
        elif name not in OBJECTS:
            self.send(404, b"{}")
        elif query.get("alt") != ["media"]:
            self.send(200, json.dumps(described(name)).encode())
        else:
            wanted = self.headers["Range"]
            start, end = re.fullmatch(r"bytes=(\d+)-(\d*)", wanted or "bytes=0-").groups()
            self.send(
                206 if wanted else 200, OBJECTS[name][int(start) : int(end) + 1 if end else None]
            )

    def send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def test_a_folder_is_listed_and_streamed(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        # With this the client is anonymous, and looks for no credentials.
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"127.0.0.1:{server.server_port}")
        try:
            result = scan("gs://data/web", tmp_path / "out")
        finally:
            server.shutdown()
    assert pairs(result) == PLANTED * 2
    assert [each.file for each in result.summary.shards] == [f"gs://data/{n}" for n in OBJECTS]
