"""Regions and payers, against as much of S3 and of Google's API as reading needs, on loopback."""

import os
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from gcsfs.core import GCSFileSystem
from s3fs import S3FileSystem

from tests.engine import test_gcs
from tests.s3 import ENVIRONMENT
from unseen.common.messages import UnseenError
from unseen.corpus.storage import buckets
from unseen.corpus.storage.listing import list_shards
from unseen.corpus.storage.remote import address_of

OBJECTS = test_gcs.OBJECTS
REGION = "eu-west-3"


@pytest.fixture(autouse=True)
def only_these_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "GS_", "GOOGLE_", "STORAGE_EMULATOR")):
            monkeypatch.delenv(name)
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    yield
    for each in (S3FileSystem, GCSFileSystem):
        each.clear_instance_cache()


class S3(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        key = url.path.removeprefix("/data").lstrip("/")
        self.server.regions.append(self.headers["Authorization"].split("/")[2])
        if self.server.regions[-1] != REGION:
            self.send(301)
        elif self.server.bills and self.headers["x-amz-request-payer"] != "requester":
            self.send(403)
        elif not key:
            prefix = parse_qs(url.query).get("prefix", [""])[0]
            listed = "".join(
                f"<Contents><Key>{name}</Key><Size>{len(data)}</Size>"
                "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
                for name, data in ({"web/": b""} | OBJECTS).items()
                if name.startswith(prefix)
            )
            self.send(200, f"<ListBucketResult>{listed}</ListBucketResult>".encode())
        elif key not in OBJECTS:
            self.send(404)
        elif wanted := self.headers["Range"]:
            start, end = map(int, re.findall(r"\d+", wanted))
            self.send(206, OBJECTS[key][start : end + 1], f"{start}-{end}/{len(OBJECTS[key])}")
        else:
            self.send(200, OBJECTS[key])

    do_HEAD = do_GET

    def send(self, status, body=b"", part=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"1"')
        self.send_header("Last-Modified", "Thu, 01 Jan 2026 00:00:00 GMT")
        self.send_header("x-amz-bucket-region", REGION)
        if part:
            self.send_header("Content-Range", f"bytes {part}")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *arguments):
        pass


class BillingGcs(test_gcs.Handler):
    def do_GET(self):
        if parse_qs(urlsplit(self.path).query).get("userProject") == ["mine"]:
            super().do_GET()
        else:
            self.send(400, b'{"error": {"code": 400, "message": "No user project provided."}}')


@contextmanager
def serving(handler, bills=False):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.regions, server.bills = [], bills
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def contents(address):
    shards = list_shards([address]).shards
    return {each.name.partition("data/")[2]: each.open().read() for each in shards}


@pytest.mark.parametrize("region", [REGION, "cn-north-1"])
def test_the_region_that_is_set_is_asked_first_and_may_name_another(monkeypatch, region):
    monkeypatch.setenv("AWS_REGION", region)
    with serving(S3) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        assert contents("s3://data/web") == OBJECTS
    assert (server.regions[0], server.regions[-1]) == (region, REGION)


def test_a_bucket_that_bills_is_read_only_by_consent(monkeypatch):
    monkeypatch.setenv("AWS_REGION", REGION)
    with serving(S3, bills=True) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        with pytest.raises(UnseenError, match="AWS_REQUEST_PAYER=requester"):
            contents("s3://data/web")
        monkeypatch.setenv("AWS_REQUEST_PAYER", "requester")
        assert contents("s3://data/web") == contents("s3://data") == OBJECTS
        assert list(contents("s3://data/web/a.parquet")) == ["web/a.parquet"]
        assert buckets.Location("s3://data/web/a.parquet").read(1, 3) == b"AR1"


def test_google_bills_the_project_that_is_named(monkeypatch):
    with serving(BillingGcs) as server:
        # With this the client is anonymous, and looks for no credentials.
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.url.removeprefix("http://"))
        monkeypatch.setenv("GS_USER_PROJECT", "another")
        with pytest.raises(UnseenError, match="check the address and the credentials"):
            contents("gs://data/web")
        monkeypatch.setenv("GS_USER_PROJECT", "mine")
        assert contents("gs://data/web") == OBJECTS
        assert list(contents("gs://data/web/a.parquet")) == ["web/a.parquet"]
        assert buckets.Location("gs://data/web/a.parquet").read(1, 3) == b"AR1"


def test_google_is_sent_no_usage_data(monkeypatch):
    class Recording(test_gcs.Handler):
        def do_GET(self):
            names.update(name.lower() for name in self.headers)
            super().do_GET()

    names = set()
    monkeypatch.delenv("GCSFS_NO_TELEMETRY", raising=False)
    with serving(Recording) as server:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.url)
        assert contents("gs://data/web") == OBJECTS
    assert "range" in names and not any("gcsfs" in name for name in names)


@pytest.mark.parametrize(("value", "token"), [("YES", "anon"), ("", "google_default")])
def test_google_can_be_asked_without_credentials(monkeypatch, value, token):
    monkeypatch.setattr("gcsfs.core.GCSFileSystem", dict)  # no client is made
    monkeypatch.setenv("GS_NO_SIGN_REQUEST", value)
    assert buckets._google()["token"] == token


@pytest.mark.parametrize("start", ["", "/", "/work/"])
def test_an_address_survives_a_path(start):
    assert address_of(Path(f"{start}s3://data/web/a.zst")) == "s3://data/web/a.zst"
    assert address_of(Path(f"{start}s3/data")) is None
