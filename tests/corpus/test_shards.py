import os

import pytest

from tests.support import write
from unseen.common.messages import UnseenError
from unseen.corpus.storage.listing import list_shards


@pytest.fixture
def folder(tmp_path):
    for name in ("b.jsonl", "a[1].jsonl", "sub/c.jsonl", "README.md", "SHA256SUMS", ".git/config"):
        write(tmp_path / name, b"{}")
    (tmp_path / "sub" / "up").symlink_to(tmp_path)
    (tmp_path / "itself").symlink_to(tmp_path / "itself")
    return tmp_path


def names(paths, **options):
    return [shard.path.name for shard in list_shards(paths, **options).shards]


def test_a_folder_gives_each_shard_once_in_order_and_names_what_it_ignores(folder):
    assert names([folder, folder / "b.jsonl"]) == ["a[1].jsonl", "b.jsonl", "c.jsonl"]
    ignored = [path.rsplit(os.sep, 1)[1] for path in list_shards([folder]).ignored]
    assert ignored == [".git", "README.md", "SHA256SUMS", "itself"]


def test_globs_end_in_a_loop_of_links(folder):
    assert names([folder / "**" / "*.jsonl"]) == ["a[1].jsonl", "b.jsonl", "c.jsonl"]
    assert names([folder / "s*" / "?.jsonl"]) == ["c.jsonl"]


def test_a_named_file_is_read_whatever_its_name(folder):
    assert names([folder / "README.md", folder / "a[1].jsonl"]) == ["README.md", "a[1].jsonl"]


def test_the_output_folder_is_not_entered(folder):
    assert names([folder], exclude=folder / "sub") == ["a[1].jsonl", "b.jsonl"]


@pytest.mark.parametrize(
    ("name", "cause"), [("nothing.jsonl", "no such file"), ("*.parquet", "no file matches")]
)
def test_a_missing_path_is_named(folder, name, cause):
    with pytest.raises(UnseenError, match=cause) as caught:
        list_shards([folder / name])
    assert name in str(caught.value)


def test_a_shard_that_is_a_broken_link_is_not_passed_over(folder):
    (folder / "d.jsonl").symlink_to(folder / "gone")
    with pytest.raises(UnseenError, match="link to nothing"):
        list_shards([folder])


def test_a_folder_named_like_a_side_file_is_read(tmp_path):
    paths = [write(tmp_path / name / "a.jsonl", b"{}") for name in ("citation", "license")]
    for given in (tmp_path, tmp_path / "**/*.jsonl"):
        assert [shard.path for shard in list_shards([given]).shards] == paths
