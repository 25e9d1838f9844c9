"""As much of the Hugging Face Hub as reading a data set needs, on loopback."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_ROUTE = re.compile(r"(?:/api)?/datasets/([^/]+/[^/]+)/(revision|tree|resolve)/([^/]+)/?(.*)")


@contextmanager
def hub(repositories):
    """`repositories` maps (repository, branch) to its files. Yields the server's address."""

    def answer(path):
        repo, action, revision, name = map(unquote, _ROUTE.fullmatch(urlsplit(path).path).groups())
        for (each, branch), files in repositories.items():
            commit = hashlib.sha1(repr((each, branch, files)).encode()).hexdigest()
            if each != repo or revision not in (branch, commit):
                continue
            if action == "resolve":
                etag = hashlib.sha1(files[name]).hexdigest()
                return 200, {"X-Repo-Commit": commit, "ETag": f'"{etag}"'}, files[name]
            tree = [
                {"type": "file", "path": n, "size": len(data), "oid": hashlib.md5(data).hexdigest()}
                for n, data in files.items()
            ]
            body = tree if action == "tree" else {"id": repo, "sha": commit}
            return 200, {}, json.dumps(body).encode()
        is_known = any(each == repo for each, _ in repositories)
        return 404, {"X-Error-Code": "RevisionNotFound" if is_known else "RepoNotFound"}, b"{}"

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            status, headers, body = answer(self.path)
            if wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
                status, body = 206, body[int(wanted[1]) : int(wanted[2]) + 1]
            self.send_response(status)
            for header in (headers | {"Content-Length": str(len(body))}).items():
                self.send_header(*header)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
