import pytest

from tests.boundary.texts import COLLEGE, STORY
from tests.support import jsonl


@pytest.fixture
def corpus(tmp_path):
    texts = [
        STORY,
        COLLEGE,
        "",
        "Solve 3x + 2 = 11.",
        "Der Hund läuft mit dem Ball durch den Park.",
    ]
    path = tmp_path / "corpus.jsonl"
    path.write_bytes(jsonl({"id": f"d{n}", "text": text} for n, text in enumerate(texts)))
    return path
