"""A real S3 server on loopback, SeaweedFS, behind a relay that can drop its connections."""

import json
import os
import select
import shutil
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest
from pyarrow import fs

KEY, SECRET = "dummy-key", "dummy-secret"
# Explicit keys and region, and no metadata lookup: the client has nowhere else to ask.
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": KEY,
    "AWS_SECRET_ACCESS_KEY": SECRET,
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def seaweed(folder):
    """Yields the port, and a client. The bucket `data` exists."""
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS, from conda-forge, on PATH")
    actions = ["Admin", "Read", "Write", "List"]
    keys = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "test", "credentials": keys, "actions": actions}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    servers = ("s3", "master", "volume", "filer")
    names = [f"{server}.port{kind}" for server in servers for kind in ("", ".grpc")]
    flags = dict(zip(names, free_ports(len(names)), strict=True))
    flags |= {"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "master.telemetry": "false", "dir": folder}
    flags |= {"s3": "true", "s3.config": folder / "s3.json", "s3.port.iceberg": 0}
    flags |= {"master.volumeSizeLimitMB": 64, "volume.max": 50, "volume.minFreeSpace": 0}
    command = ["weed", "server", *(f"-{name}={value}" for name, value in flags.items())]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
        pytest.MonkeyPatch.context() as patch,
    ):
        try:
            for name, value in ENVIRONMENT.items():
                patch.setenv(name, value)
            endpoint = f"http://127.0.0.1:{flags['s3.port']}"
            client = fs.S3FileSystem(
                region="us-east-1", endpoint_override=endpoint, allow_bucket_creation=True
            )
            _wait_for(client, process)
            yield flags["s3.port"], client
        finally:
            process.kill()


def _wait_for(client, process):
    deadline = time.monotonic() + 120
    while True:
        try:
            client.create_dir("data")
            client.open_output_stream("data/ready").close()
            return
        except OSError:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.2)


class Relay(socketserver.ThreadingTCPServer):
    """`drops` is asked about each packet, in either direction, and may end its connection."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.upstream, self.drops = port, lambda data: False
        self.dropped = self.passed = 0
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, client, address):
        with socket.create_connection(("127.0.0.1", self.upstream)) as server, suppress(OSError):
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select.select([client, server], [], [])[0][0]).recv(1 << 14):
                if self.drops(data):
                    self.dropped += 1
                    return
                self.passed += len(data)
                (server if source is client else client).sendall(data)
