import uuid

import pytest
from pyarrow.fs import FileSelector

from tests.s3 import Relay, seaweed


@pytest.fixture(scope="package")
def s3_server(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("s3")) as server:
        yield server


class Folder:
    """An empty folder in S3."""

    def __init__(self, client, relay):
        self.client, self.relay, self.path = client, relay, f"data/{uuid.uuid4().hex}"

    def __truediv__(self, name):
        return f"s3://{self.path}/{name}"

    def write(self, name, data):
        with self.client.open_output_stream(f"{self.path}/{name}", compression=None) as file:
            file.write(data)

    def upload(self, folder):
        for path in folder.iterdir():
            self.write(f"{folder.name}/{path.name}", path.read_bytes())
        return self / folder.name

    def files(self, name):
        top = f"{self.path}/{name}".rstrip("/")
        found = self.client.get_file_info(FileSelector(top, allow_not_found=True, recursive=True))
        return {
            each.path[len(top) + 1 :]: self.client.open_input_file(each.path).read()
            for each in found
            if each.is_file
        }


@pytest.fixture
def s3(s3_server, monkeypatch, own_cache):
    port, client = s3_server
    with Relay(port) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", relay.url)
        yield Folder(client, relay)
        relay.shutdown()
