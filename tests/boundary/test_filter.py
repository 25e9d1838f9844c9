import gzip
import json
import pickle
import subprocess
import sys

import pytest

import unseen.boundary
from tests.boundary.texts import COLLEGE, STORY, decisions
from tests.support import NESTED_FORMATS, delimited, jsonl
from unseen.boundary.rules import Rules
from unseen.boundary.stages.cascade import Cascade
from unseen.common.messages import UnseenError
from unseen.corpus.batch import TextBatch

FORMATS = NESTED_FORMATS | {"csv": delimited, "csv.gz": lambda rows: gzip.compress(delimited(rows))}


def test_every_document_gets_a_decision(run, corpus, tmp_path):
    code, printed, notes = run("boundary", "filter", corpus, "--grade", 5, "--out", tmp_path / "o")
    found = decisions(tmp_path / "o")
    assert code == 0 and "Kept 1 of 5" in printed and "estimates" in notes
    assert list(found[0]) == ["file", "row", "doc_id", "kept", "stage", "reason", "score", "tokens"]
    assert [(d["row"], d["doc_id"], d["kept"], d["stage"]) for d in found] == [
        (0, "d0", True, None),
        (1, "d1", False, "vocabulary"),
        (2, "d2", False, "input"),
        (3, "d3", False, "notation"),
        (4, "d4", False, "input"),
    ]
    assert [found[2]["reason"], found[4]["reason"]] == ["empty", "non-English"]
    assert (tmp_path / "o/kept/corpus.jsonl").read_bytes() == corpus.read_bytes().splitlines(True)[
        0
    ]


@pytest.mark.parametrize("name", FORMATS)
def test_kept_documents_stay_in_their_format(tmp_path, small_chunks, name):
    rows = [{"id": str(n), "text": [STORY, COLLEGE, ""][n % 3]} for n in range(20)]
    (path := tmp_path / f"corpus.{name}").write_bytes(FORMATS[name](rows))
    first = unseen.boundary.filter(path, tmp_path / "a", workers=2)
    assert (first.documents, first.kept, first.dropped) == (20, 7, 13)
    assert (tmp_path / "a/kept" / path.name).read_bytes()[:1] == path.read_bytes()[:1]
    unseen.boundary.filter(first.kept_folder, tmp_path / "b")
    again = [(d["doc_id"], d["kept"]) for d in decisions(tmp_path / "b")]
    assert again == [(str(n), True) for n in range(0, 20, 3)]


def test_a_chat_is_dropped_for_one_advanced_turn(tmp_path):
    replies = ["Dogs like to eat meat.", COLLEGE]
    turns = ([("user", "What do dogs eat?"), ("assistant", reply)] for reply in replies)
    rows = [{"messages": [{"role": r, "content": c} for r, c in own]} for own in turns]
    (path := tmp_path / "chat.jsonl").write_bytes(jsonl(rows))
    unseen.boundary.filter(path, tmp_path / "o")
    assert [d["kept"] for d in decisions(tmp_path / "o")] == [True, False]


def test_a_long_plain_text_is_one_document(tmp_path, small_chunks):
    (folder := tmp_path / "books").mkdir()
    (folder / "easy.txt").write_text(f"{STORY}\n" * 20)
    (folder / "mixed.txt").write_text(f"{STORY}\n" * 20 + COLLEGE * 3)
    unseen.boundary.filter(folder, tmp_path / "o")
    assert [d["kept"] for d in decisions(tmp_path / "o")] == [True, False]
    assert [path.name for path in (tmp_path / "o/kept").iterdir()] == ["easy.txt"]


def test_a_broken_row_is_dropped_and_reported(run, tmp_path):
    good = jsonl([{"text": STORY}])
    (path := tmp_path / "c.jsonl").write_bytes(good + b'{"text": "cut\n' + good)
    code, printed, _ = run("boundary", "filter", path, "--out", tmp_path / "o", "--json")
    assert code == 3 and json.loads(printed)["skipped_count"] == 1
    assert [d["stage"] for d in decisions(tmp_path / "o")] == [None, "input", None]
    assert (tmp_path / "o/kept/c.jsonl").read_bytes() == good * 2


def test_a_row_or_file_without_text_keeps_its_id_and_says_why(tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    title = "The title of a page that is gone"
    rows = [{"text": STORY}, {"text": None, "title": title}, {"title": title}]
    (folder / "a.jsonl").write_bytes(jsonl(row | {"id": n} for n, row in enumerate(rows)))
    (folder / "b.txt").touch()
    (folder / "c.jsonl").touch()
    assert unseen.boundary.filter(folder, tmp_path / "o").skipped_count == 1
    found = [(d["doc_id"], d["reason"].partition(":")[0]) for d in decisions(tmp_path / "o")[1:]]
    assert found == [("1", "empty"), ("2", "unreadable"), (None, "empty")]


def test_a_document_too_long_for_the_budget_does_not_leave_it_unspent(tmp_path):
    rows = [{"text": f"{STORY} " * 9}] * 4 + [{"text": STORY}] * 4
    (path := tmp_path / "c.jsonl").write_bytes(jsonl(rows))
    for seed in range(3):
        result = unseen.boundary.filter(path, tmp_path / "o", token_budget=200, seed=seed)
        assert result.kept == 3 and result.kept_tokens <= 200


def test_the_budget_is_filled_and_not_passed(tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    for name in "abc":
        (folder / f"{name}.jsonl").write_bytes(jsonl([{"text": STORY}] * 40))
    whole = unseen.boundary.filter(folder, tmp_path / "all")
    budget, kept = whole.kept_tokens // 3 + 5, []
    for n, seed in enumerate([0, 0, 1]):
        result = unseen.boundary.filter(folder, tmp_path / str(n), token_budget=budget, seed=seed)
        assert result.kept == 40 and result.kept_tokens <= budget
        assert (result.funnel[-1].stage, result.funnel[-1].dropped) == ("budget", 80)
        kept.append([d["kept"] for d in decisions(tmp_path / str(n))])
    assert kept[0] == kept[1] != kept[2]


@pytest.mark.parametrize("budget", [None, 60])
def test_a_job_array_gives_what_one_run_gives(corpus, tmp_path, budget):
    (other := tmp_path / "other.jsonl").write_bytes(corpus.read_bytes())
    for part in ("0/2", "1/2", None):
        assert not (tmp_path / "parts/summary.json").exists()
        unseen.boundary.filter([corpus, other], tmp_path / "parts", shard=part, token_budget=budget)
    unseen.boundary.filter([corpus, other], tmp_path / "one", token_budget=budget)
    assert decisions(tmp_path / "parts") == decisions(tmp_path / "one")


def test_a_second_run_replaces_the_first(corpus, tmp_path):
    unseen.boundary.filter(corpus, tmp_path / "o")
    assert unseen.boundary.filter(corpus, tmp_path / "o", exclude_phrases=["dog"]).kept == 0
    assert (tmp_path / "o/kept/corpus.jsonl").read_bytes() == b""


@pytest.mark.parametrize("text", [STORY, COLLEGE], ids=["a copy", "no copy"])
def test_a_restart_that_is_stopped_at_once_can_be_run_again(tmp_path, text):
    def stop(now):
        if now.stage == "filtering":
            raise KeyboardInterrupt

    (path := tmp_path / "a.txt").write_text(text)
    first = unseen.boundary.filter(path, tmp_path / "o")
    with pytest.raises(KeyboardInterrupt):
        unseen.boundary.filter(path, tmp_path / "o", restart=True, progress=stop)
    assert unseen.boundary.filter(path, tmp_path / "o") == first


def test_the_report_shows_the_funnel_and_keeps_text_as_text(tmp_path):
    (path := tmp_path / "c.jsonl").write_bytes(jsonl([{"text": f"<script>x</script> {COLLEGE}"}]))
    unseen.boundary.filter(path, tmp_path / "o")
    page = (tmp_path / "o/report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and "1 of 1 dropped" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grade": 4}, "no built-in boundary for grade 4"),
        ({"grade": 5, "boundary": "b"}, "only one of them"),
        ({"boundary": __file__}, "is not a boundary"),
        ({"boundary": "missing"}, "cannot read the boundary"),
        ({"skip": "spelling"}, "unknown --skip 'spelling'"),
        ({"token_budget": 0}, "at least 1"),
        ({"text_fields": "body"}, "no text field 'body'"),
    ],
)
def test_bad_usage_gets_a_message_and_writes_nothing(corpus, tmp_path, options, message):
    with pytest.raises(UnseenError, match=message):
        unseen.boundary.filter(corpus, tmp_path / "o", **options)
    assert not (tmp_path / "o").exists()


def test_files_of_others_are_not_replaced(corpus, tmp_path):
    with pytest.raises(UnseenError, match="is inside --out"):
        unseen.boundary.filter(corpus, tmp_path)
    (tmp_path / "o/kept").mkdir(parents=True)
    (tmp_path / "o/kept/mine.txt").write_text("mine")
    with pytest.raises(UnseenError, match="did not write"):
        unseen.boundary.filter(corpus, tmp_path / "o")


def test_a_cascade_pickles_for_other_processes():
    cascade = pickle.loads(pickle.dumps(Cascade(Rules(exclude_phrases=["tree"]))))
    assert cascade.judge(TextBatch.of_texts([STORY, COLLEGE])).stages == ["phrases", "vocabulary"]


def test_the_default_needs_no_extra(corpus, tmp_path):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(sys.argv[3:])); import unseen.boundary as b;"
        "print(b.filter(sys.argv[1], sys.argv[2], preset='paper').kept)"
    )
    absent = ["torch", "transformers", "openai", "sklearn", "scipy", "wordfreq"]
    command = [sys.executable, "-c", script, corpus, tmp_path / "o", *absent]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "1\n"
