import unseen


def test_the_demo_finds_rewordings_that_ngrams_miss_and_no_look_alike():
    result = unseen.demo()
    found = {(match.doc_id, match.item_id, match.kind) for match in result.scan.matches}
    reworded = {(f"reworded-{n}", f"quiz-{n}", "paraphrase") for n in range(2, 7)}
    assert found - reworded == {("copy-1", "quiz-1", "exact")}
    assert len(found & reworded) > len(reworded) / 2
    assert result.ngram_item_ids == ["quiz-1"]
