"""Reading buckets that bill their readers, which Arrow's clients cannot ask for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from unseen.corpus.storage.remote import Entry
from unseen.errors import UnseenError, install_command


class PaidS3:
    def __init__(self, bucket: str, endpoint: str | None, region: str | None, timeout: int) -> None:
        with _from_extra("AWS_REQUEST_PAYER"):
            import boto3
            from botocore.config import Config
        once = {"total_max_attempts": 1}  # `retried` does the rest
        config = Config(connect_timeout=timeout, read_timeout=timeout, retries=once)
        self._client = boto3.Session().client("s3", region, endpoint_url=endpoint, config=config)
        self._asking = {"Bucket": bucket, "RequestPayer": "requester"}

    def describe(self, key: str) -> tuple[int, str]:
        found = self._client.head_object(Key=key, **self._asking)
        return found["ContentLength"], found["ETag"]

    def read(self, key: str, start: int, size: int) -> bytes:
        wanted = f"bytes={start}-{start + size - 1}"
        return self._client.get_object(Key=key, Range=wanted, **self._asking)["Body"].read()

    def entry(self, key: str) -> Entry | None:
        try:
            found = self._client.head_object(Key=key, **self._asking)
        except self._client.exceptions.ClientError as error:
            if error.response["Error"]["Code"] == "404":
                return None
            raise
        return Entry(found["ContentLength"], found["LastModified"].timestamp())

    def entries(self, prefix: str, recursive: bool) -> dict[str, Entry]:
        asking = self._asking | {"Prefix": prefix} | ({} if recursive else {"Delimiter": "/"})
        return {
            each["Key"]: Entry(each["Size"], each["LastModified"].timestamp())
            for page in self._client.get_paginator("list_objects_v2").paginate(**asking)
            for each in page.get("Contents", ())
        }


class PaidGcs:
    def __init__(self, bucket: str, emulator: str | None, project: str, timeout: int) -> None:
        with _from_extra("GS_USER_PROJECT"):
            from google.cloud.storage import Client
        client = Client(project, client_options={"api_endpoint": emulator} if emulator else None)
        self._bucket = client.bucket(bucket, user_project=project)
        self._asking: dict[str, Any] = {"timeout": timeout, "retry": None}

    def describe(self, key: str) -> tuple[int, str]:
        (blob := self._bucket.blob(key)).reload(**self._asking)
        return blob.size, blob.etag

    def read(self, key: str, start: int, size: int) -> bytes:
        return self._bucket.blob(key).download_as_bytes(
            start=start, end=start + size - 1, raw_download=True, checksum=None, **self._asking
        )

    def entry(self, key: str) -> Entry | None:
        blob = self._bucket.get_blob(key, **self._asking)
        return blob and Entry(blob.size, blob.updated.timestamp())

    def entries(self, prefix: str, recursive: bool) -> dict[str, Entry]:
        delimiter = None if recursive else "/"
        blobs = self._bucket.list_blobs(prefix=prefix, delimiter=delimiter, **self._asking)
        return {blob.name: Entry(blob.size, blob.updated.timestamp()) for blob in blobs}


@contextmanager
def _from_extra(variable: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        cause = f"{variable} is set, which needs the `requester-pays` extra"
        raise UnseenError(cause, fix=install_command("requester-pays")) from None
