import errno
import hashlib
import json
import os
import secrets
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import numpy as np
import pyarrow as pa
import pytest
from sklearn import metrics

import unseen
from perf.guard import KEY, attack, vault_of
from tests.support import jsonl, write
from unseen.guard.vault.ledger import Entry
from unseen.guard.vault.metrics import METRICS
from unseen.guard.vault.sealing import refuse_guessable

LABELS = np.random.default_rng(0).choice(["heron", "egret"], 400).tolist()
ROWS = [{"id": f"q{n}", "question": f"Bird {n}?", "answer": each} for n, each in enumerate(LABELS)]
FLAGS = "--id-field", "id", "--label-field", "answer", "--metric", "accuracy", "--budget", 4


def guesses(right):
    return {row["id"]: row["answer"] if n < right else "crane" for n, row in enumerate(ROWS)}


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def vault(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNSEEN_VAULT_KEY", KEY)
    write(tmp_path / "data.jsonl", jsonl(ROWS))
    write(tmp_path / "p.jsonl", jsonl({"id": k, "prediction": v} for k, v in guesses(281).items()))
    assert run("vault", "create", "data.jsonl", *FLAGS, "--out", "v")[0] == 0
    return unseen.Vault("v")


def test_nothing_at_rest_holds_a_label_or_the_key(vault):
    vault.score(guesses(300))
    stored = b"".join(files_in(vault.folder).values())
    assert not any(word in stored for word in (b"heron", b"egret", KEY.encode()))
    status = vault.status()
    questions = list(map(json.loads, (vault.folder / "questions.jsonl").read_text().splitlines()))
    assert {each.pop("canary") for each in questions} == {status.canary}
    shown = [{"id": row["id"], "question": row["question"]} for row in ROWS]
    assert questions != shown and sorted(questions, key=lambda row: int(row["id"][1:])) == shown


def test_scores_climb_the_ladder_and_spend_the_budget(vault, run):
    code, printed, _ = run(
        "vault", "score", "v", "p.jsonl", "--who", "a|b", "--tuning", "<b>", "--json"
    )
    first = json.loads(printed)
    assert (code, first["score"], first["budget_left"]) == (0, 0.7, 3)
    assert first["interval"] == pytest.approx([0.648, 0.748], abs=0.002)
    assert not run("vault", "status", "v")[1].count("Refresh")
    later = [vault.score(guesses(right)) for right in (284, 100, 302)]
    assert [(each.score, each.improved) for each in later] == [
        (0.7, False),
        (0.7, False),
        (0.76, True),
    ]
    assert list(later[0].interval) == list(later[1].interval) == first["interval"]
    write(vault.folder.parent / "p.jsonl", jsonl({"id": k, "prediction": "x"} for k in guesses(0)))
    code, _, error = run("vault", "score", "v", "p.jsonl")
    assert code == 2 and "budget of 4 queries is spent" in error
    status = vault.status()
    assert status.optimism > 0 and status.refresh and status.tuned == {"not stated": 3, "<b>": 1}
    assert "a\\|b" in (card := (vault.folder / "card.md").read_text()) and "<b>" not in card
    (finding,) = unseen.audit({"x": [1]}, {"x": [2]}, vault="v").findings
    assert (finding.pattern, finding.severity) == ("leaderboard", "error")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[1:], "1 missing"),
        (lambda rows: [*rows, {"id": "other", "prediction": "x"}], "1 unknown"),
        (lambda rows: [*rows, rows[0]], "'q0' 2 times"),
        (lambda rows: [{"id": "q0", "prediction": None}, *rows[1:]], "row 0: no prediction"),
        (lambda rows: [{"id": row["id"]} for row in rows], "no predictions"),
    ],
)
def test_a_malformed_submission_costs_and_reveals_nothing(vault, change, cause):
    before, messages = files_in(vault.folder), set()
    for right in (0, 400):
        with pytest.raises(unseen.UnseenError, match=cause) as error:
            vault.score(change([{"id": k, "prediction": v} for k, v in guesses(right).items()]))
        messages.add(str(error.value))
    assert len(messages) == 1 and files_in(vault.folder) == before


def rechain(database):
    """As someone without the key could."""
    previous = None
    for row in database.execute("SELECT * FROM ledger").fetchall():
        entry = Entry(*row[:8], previous or row[8])
        previous = entry.digest()
        update = "UPDATE ledger SET who = ?, previous = ?, hash = ? WHERE number = ?"
        database.execute(update, (entry.who, entry.previous, previous, entry.number))


@pytest.mark.parametrize("is_rechained", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE ledger SET score = 0.99 WHERE number = 1",
        "UPDATE ledger SET who = x'ff' WHERE number = 2",
        "DELETE FROM ledger WHERE number = 1",
        "DELETE FROM ledger WHERE number = 2",
        "DELETE FROM ledger",
        "DROP TABLE head",
        "CREATE TRIGGER free BEFORE INSERT ON ledger BEGIN SELECT RAISE(IGNORE); END",
    ],
)
def test_an_edited_ledger_fails_verify_and_gives_no_score(vault, run, edit, is_rechained):
    vault.score(guesses(100)), vault.score(guesses(200))
    assert run("vault", "verify", "v")[0] == 0
    with closing(sqlite3.connect("v/ledger.sqlite")) as database, database:
        database.execute(edit)
        if is_rechained:
            rechain(database)
    code, printed, _ = run("vault", "verify", "v")
    assert code == 1 and "ledger" in printed
    assert run("vault", "score", "v", "p.jsonl")[0] == 2


@pytest.mark.parametrize("name", ["vault.json", "labels.enc", "questions.jsonl", "ledger.sqlite"])
def test_any_other_change_fails_verify(vault, run, name):
    data = (vault.folder / name).read_bytes()
    changed = data.replace(b'"budget": 4', b'"budget": 9') if name == "vault.json" else data[1:]
    write(vault.folder / name, changed)
    assert run("vault", "verify", "v")[0] == 1


def test_a_ledger_whose_schema_is_not_text_fails_verify(vault):
    path = vault.folder / "ledger.sqlite"
    write(path, path.read_bytes().replace(b"TABLE head", b"T\xffBLE head"))
    assert "ledger.sqlite is damaged" in vault.verify().problems[0]


def test_a_time_past_the_year_9999_is_published(tmp_path):
    until = pa.array([[2**62]] * len(ROWS), pa.list_(pa.timestamp("us")))
    data = pa.Table.from_pylist(ROWS).append_column("until", until)
    options = {"id_field": "id", "label_field": "answer", "metric": "accuracy", "budget": 1}
    unseen.Vault.create(data, tmp_path / "v", key=KEY, **options)
    assert (tmp_path / "v/questions.jsonl").read_text().count(str(2**62)) == len(ROWS)


def test_an_older_ledger_shows_against_a_kept_head(vault):
    shutil.copy("v/ledger.sqlite", "old")
    head = vault.score(guesses(100)).head
    assert vault.verify(head=head).ok
    shutil.copy("old", "v/ledger.sqlite")
    assert "rolled back" in vault.verify(head=head).problems[0]


def test_a_wrong_or_missing_key_is_named_and_a_new_key_file_is_private(
    vault, run, monkeypatch, tmp_path
):
    monkeypatch.setenv("UNSEEN_VAULT_KEY", "another")
    for command in (["score", "v", "p.jsonl"], ["verify", "v"], ["retire", "v"]):
        code, _, error = run("vault", *command)
        assert code == 2 and "wrong key" in error
    write(tmp_path / "saved.txt", f"{KEY}\r\n".encode("utf-16"))
    assert run("vault", "verify", "v", "--key-file", "saved.txt")[0] == 0
    monkeypatch.delenv("UNSEEN_VAULT_KEY")
    assert run("vault", "status", "v")[0] == 0 and "no key" in run("vault", "verify", "v")[2]
    create = "vault", "create", "data.jsonl", *FLAGS, "--out", "w"
    assert (
        "no key" in run(*create)[2] and "inside the vault" in run(*create, "--key-file", "w/k")[2]
    )
    assert run(*create, "--key-file", "new.key")[0] == 0
    assert os.name != "posix" or (tmp_path / "new.key").stat().st_mode & 0o077 == 0
    assert unseen.Vault("w", key_file="new.key").verify().ok


def test_retiring_ends_scoring_and_can_open_the_commitment(vault, tmp_path):
    status = vault.retire(reason="published", reveal="labels.json")
    revealed = (tmp_path / "labels.json").read_bytes()
    assert status.retired and status.commitment == f"sha256:{hashlib.sha256(revealed).hexdigest()}"
    assert json.loads(revealed)["labels"] == guesses(400) and vault.verify().ok
    with pytest.raises(unseen.UnseenError, match="retired"):
        vault.score(guesses(1))


def test_a_column_that_repeats_the_label_is_not_published(tmp_path):
    rows = [row | {"gold": row["answer"]} for row in ROWS]
    settings = {"id_field": "id", "label_field": "answer", "metric": "f1", "budget": 1, "key": KEY}
    with pytest.raises(unseen.UnseenError, match="--drop-field gold"):
        unseen.Vault.create(rows, tmp_path / "v", **settings)
    unseen.Vault.create(rows, tmp_path / "v", drop_fields="gold", **settings)
    assert b"heron" not in (tmp_path / "v/questions.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("metric", "reference"),
    [
        ("accuracy", metrics.accuracy_score),
        ("macro_f1", lambda y, p: metrics.f1_score(y, p, average="macro")),
        ("auc", metrics.roc_auc_score),
        ("mae", metrics.mean_absolute_error),
        ("rmse", metrics.root_mean_squared_error),
    ],
)
def test_each_metric_is_scikit_learns_rounded_however_the_file_was_saved(
    tmp_path, metric, reference
):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 3000)
    guessed = labels + rng.normal(0, 0.5, 3000)
    guessed = (guessed > 0.5) * 1.0 if metric in ("accuracy", "macro_f1") else guessed
    settings = {"id_field": "id", "label_field": "y", "metric": metric, "budget": 1, "key": KEY}
    vault = unseen.Vault.create({"id": range(3000), "y": labels == 1}, tmp_path / "v", **settings)
    lines = [
        "Run 7",
        "ID;Prediction",
        *(f"{n};{p:f}".replace(".", ",") for n, p in enumerate(guessed)),
    ]
    result = vault.score(write(tmp_path / "p.csv", "\r\n".join(lines).encode("utf-8-sig")))
    assert result.score == pytest.approx(reference(labels, guessed), abs=0.0025)
    assert result.interval[0] < result.score < result.interval[1]


QUERIES = """
import os, sys, unseen
from unseen.guard.vault.ledger import Ledger
vault, append = unseen.Vault("v"), Ledger.append
if sys.argv[1] == "dies":
    Ledger.append = lambda *given: (append(*given), os._exit(9))
print("ready", flush=True), sys.stdin.read()
while True:
    guesses = {f"q{n}": os.urandom(8).hex() for n in range(400)} | {"q0": "heron"}
    print(vault.score(guesses).query, flush=True)
"""


@pytest.mark.slow
def test_racing_and_killed_queries_neither_overspend_nor_go_unrecorded(vault):
    def answers(*fates):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        askers = [subprocess.Popen([sys.executable, "-c", QUERIES, f], **pipes) for f in fates]
        for each in askers:
            assert each.stdout.readline() == b"ready\n"
        for each in askers:
            each.stdin.close()
            each.stdin = None
        return sorted(int(line) for each in askers for line in each.communicate()[0].split())

    assert answers("dies") == [] and vault.status().used == 0
    assert answers("asks", "asks", "asks") == [1, 2, 3, 4]
    assert vault.status().used == 4 and vault.verify().ok


@pytest.mark.slow
def test_boosting_gains_little_and_a_better_model_still_shows(tmp_path):
    labels = np.random.default_rng(1).integers(0, 2, 1000)
    plain = attack(labels, lambda guess: np.mean(guess == labels), seed=0)
    assert plain > 0.15 and attack(labels, vault_of(labels, tmp_path / "a"), seed=0) < plain / 4
    assert unseen.Vault(tmp_path / "a", key=KEY).status().used >= 999
    ask = vault_of(labels, tmp_path / "b")
    worse = [ask(labels ^ np.roll(np.arange(1000) >= 704, n)) for n in range(50)]
    assert ask(labels ^ (np.arange(1000) >= 754)) > worse[-1]


def test_a_telling_field_is_named_and_probabilities_are_not_scored_as_classes(tmp_path):
    rows = [
        {"id": n, "y": int(name == "heron"), "meta": {"name": name}}
        for n, name in enumerate(LABELS)
    ]
    settings = {"id_field": "id", "label_field": "y", "metric": "accuracy", "budget": 1, "key": KEY}
    with pytest.raises(unseen.UnseenError, match=r"meta.* decides the label"):
        unseen.Vault.create(rows, tmp_path / "v", **settings)
    vault = unseen.Vault.create(rows, tmp_path / "v", keep_fields="meta", **settings)
    with pytest.raises(unseen.UnseenError, match="fractions"):
        vault.score(dict.fromkeys(range(400), 0.3))
    assert vault.status().used == 0


def test_each_submitter_has_a_ladder_and_a_share(vault, run):
    names = "--submitter", "ann", "--submitter", "bo"
    assert run("vault", "create", "data.jsonl", *FLAGS, *names, "--out", "w")[0] == 0
    shared = unseen.Vault("w")
    assert [shared.score(guesses(n), who="ann").score for n in (320, 100)] == [0.8, 0.8]
    for who, cause in (("ann", "ann's share of 2 queries is spent"), ("cy", "not a submitter")):
        code, _, error = run("vault", "score", "w", "p.jsonl", "--who", who)
        assert code == 2 and cause in error
    own = shared.score(guesses(100), who="bo")
    assert (own.score, own.improved, own.repeated, own.budget_left) == (0.25, True, False, 1)
    status = shared.status()
    assert (status.used, status.score, status.submitters["bo"].score) == (3, 0.8, 0.25)
    assert "| bo | 1 of 2 | 0.25 |" in (shared.folder / "card.md").read_text()
    # Their three looks buy more than the two of the best submitter would alone.
    vault.score(guesses(320), who="ann")
    assert "ann's" in vault.score(guesses(100), who="bo").notes[0]
    assert status.optimism > vault.status().optimism and shared.verify().ok


def test_the_same_predictions_again_cost_nothing_even_with_the_budget_spent(vault):
    first, *_ = (vault.score(guesses(right)) for right in (200, 300, 1, 2))
    before = files_in(vault.folder)
    again = vault.score(dict(reversed(guesses(200).items())))
    assert (again.repeated, again.score, again.query, again.budget_left) == (
        True,
        first.score,
        1,
        0,
    )
    assert files_in(vault.folder) == before


@pytest.mark.slow
def test_submitters_who_collude_gain_far_less_than_from_a_plain_holdout(tmp_path):
    labels = np.random.default_rng(1).integers(0, 2, 2000)
    plain = attack(labels, lambda guess: np.mean(guess == labels), seed=0, queries=200)
    ask = vault_of(labels, tmp_path / "a", budget=200, submitters=4)
    assert attack(labels, ask, seed=0, queries=200, submitters=4) < plain / 2
    assert unseen.Vault(tmp_path / "a", key=KEY).status().used >= 198


def sealed(labels, folder, metric="accuracy", **options):
    settings = {"id_field": "id", "label_field": "y", "metric": metric, "budget": 9, "key": KEY}
    return unseen.Vault.create(
        {"id": range(len(labels)), "y": labels}, folder, **settings | options
    )


@pytest.mark.parametrize(
    ("metric", "classes", "wrong"),
    [
        ("accuracy", ["yes", "no"], ["Yes", "No"]),
        ("accuracy", ["yes", "no"], ["Yes", "no"]),
        ("macro_f1", ["yes", "no"], [1, 0]),
        ("accuracy", [0, 1, 2], ["cat", "dog", "eel"]),
        ("choice", ["A", "B"], [0, 1]),
        ("choice", ["A", "B"], ["a heron", "an egret"]),
        ("exact_match", ["yes", "no"], [None, ""]),
    ],
)
def test_predictions_that_use_no_class_cost_nothing(tmp_path, metric, classes, wrong):
    vault = sealed(classes * 4, tmp_path / "v", metric)
    with pytest.raises(unseen.UnseenError, match="no query was spent") as error:
        vault.score(dict(enumerate(wrong * 4)))
    assert "yes" not in str(error.value) and vault.status().used == 0
    assert vault.score(dict(enumerate([classes[0]] * len(classes) * 4))).query == 1


@pytest.mark.parametrize(
    ("labels", "is_free"),
    [
        (["Oslo", "Lima", "Bern"], False),
        ([f"town {n}" for n in range(11)] * 2 + ["Oslo"] * 2, False),
        ([f"town {n}" for n in range(50)] * 9 + ["Oslo"] * 9, False),
        (["none"] * 99 + ["Oslo"], True),
    ],
)
def test_a_refusal_does_not_tell_a_right_free_answer_from_a_wrong_one(tmp_path, labels, is_free):
    vault = sealed(labels, tmp_path / "v")
    for guess in ("Oslo", "Rome"):
        with suppress(unseen.UnseenError):
            vault.score(dict.fromkeys(range(len(labels)), guess))
    assert vault.status().used == (0 if is_free else 2)


@pytest.mark.parametrize(
    "key",
    ["k", "correct horse", "a" * 40, "1234567890" * 3, "Password12345678", "qwertyuiopasdfghjkl"],
)
def test_a_guessable_key_is_refused_for_a_new_vault(tmp_path, key):
    for given in ({"key": key}, {"key": None, "key_file": write(tmp_path / "k", key.encode())}):
        with pytest.raises(unseen.UnseenError, match="easy to guess"):
            sealed(LABELS, tmp_path / "v", **given)
    assert not (tmp_path / "v").exists()


def test_random_keys_and_phrases_are_not():
    for key in (*(secrets.token_hex(16) for _ in range(2000)), "moss kettle ninety oar"):
        refuse_guessable(key.encode())


def test_a_full_disk_leaves_no_key_file_in_the_way(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(unseen.UnseenError, match="No space"):
        patch.setattr(os, "fsync", full)
        sealed(LABELS, tmp_path / "v", key=None, key_file=tmp_path / "key")
    assert not list(tmp_path.iterdir())
    assert sealed(LABELS, tmp_path / "v", key=None, key_file=tmp_path / "key").verify().ok


def test_the_card_leaves_out_the_canary(vault):
    assert vault.status().canary[-12:] not in (vault.folder / "card.md").read_text()


@pytest.mark.parametrize("metric", ["auc", "macro_f1"])
def test_the_interval_widens_where_a_class_is_rare(tmp_path, metric):
    rng, labels = np.random.default_rng(0), (np.arange(2000) < 20).astype(int)

    def draw():
        scores = 2.5 * labels + rng.normal(size=2000)
        return scores if metric == "auc" else (scores > 2.5).astype(int)

    spread = np.std([METRICS[metric].score(labels, draw()) for _ in range(40)])
    low, high = sealed(labels, tmp_path / "v", metric).score(dict(enumerate(draw()))).interval
    assert 2 * 1.96 * spread < high - low < 0.5


def test_worked_solutions_are_not_labels_to_match_exactly(tmp_path):
    labels = [
        f"She buys {n} boxes and then doubles what she has bought.\n#### {2 * n}" for n in range(9)
    ]
    assert "worked solutions" in sealed(labels, tmp_path / "v", "exact_match").notes[0]
