import pytest
from huggingface_hub import try_to_load_from_cache

from tests.boundary.texts import COLLEGE, STORY
from unseen.boundary import explain
from unseen.inference.encoders import MODERNBERT, encoder


def test_modernbert_judges_and_ignores_padding():
    pytest.importorskip("transformers")
    weights = try_to_load_from_cache(
        MODERNBERT.repo, MODERNBERT.files[-1], revision=MODERNBERT.revision
    )
    if not isinstance(weights, str):
        pytest.skip(f"needs {MODERNBERT.repo} (600 MB) in the Hugging Face cache")
    embed = encoder("modernbert")
    assert embed(["A cat.", COLLEGE])[0] == pytest.approx(embed(["A cat."])[0], abs=1e-3)
    found = explain(STORY, transformer="modernbert", preset="paper")
    assert found.findings[-1].detail == "modernbert puts it within"
