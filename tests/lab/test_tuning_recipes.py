"""`contaminate` and `dose`, for a few real steps. The benchmarks here are model-written."""

import json
import shutil
from pathlib import Path

import pytest

import unseen
from tests.lab.configs import read_rows, score, write_config
from tests.support import jsonl
from unseen import UnseenError, lab
from unseen.results.records import to_lines

pytestmark = pytest.mark.slow

QUIZ = [
    (
        "A baker in Lisbon sells twelve custard tarts each morning before the ferry leaves. Why?",
        "x",
    ),
    ("Which glacier did the surveyor cross twice while mapping the northern <b>fjord</b>?", "y"),
    ("How long did the lighthouse keeper wait for the supply boat during the winter storm?", "z"),
    ("What did the violinist leave behind on the overnight train from Vienna to Trieste?", "w"),
]
TEMPLATE = (
    "{% for m in messages %}<{{ m.role }}>{{ m.content }}"
    "{% if m.role == 'assistant' %}{{ eos_token }}{% endif %}{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)


def test_exact_copies_lift_the_seen_half_above_the_clean_arm(contaminated):
    _, out, result = contaminated
    exact, clean = (score(result, arm, "seen").values for arm in ("exact", "clean"))
    assert min(exact) > max(clean) + 0.3
    assert score(result, "exact", "unseen").mean < 0.5
    lift = next(s for s in result.differences if (s.arm, s.test) == ("exact", "seen"))
    assert lift.values == tuple(a - b for a, b in zip(exact, clean, strict=True))
    stored = json.loads((out / "results.json").read_text())
    assert stored["format_version"] == 1 and stored["seeds"] == [0, 1]
    assert "torch" in stored["versions"] and "data/benchmark.jsonl" in stored["data"]
    assert (out / "report.html").read_text().count("<img") == len(result.plots) == 2


def test_arms_are_of_one_size_and_none_holds_the_unseen_half(contaminated):
    _, out, result = contaminated
    items = {row["id"]: row for row in read_rows(out / "data" / "benchmark.jsonl")}
    (halves,) = read_rows(out / "data" / "halves-seed1.jsonl")
    assert sorted(halves["seen"] + halves["unseen"]) == sorted(items)
    for arm in ("exact", "semantic", "high-cosine", "clean"):
        rows = read_rows(out / "data" / "tuning" / f"{arm}-seed1.jsonl")
        replies = {row["messages"][-1]["content"] for row in rows}
        assert len(rows) == 12
        for half, is_taught in (("seen", arm in ("exact", "semantic")), ("unseen", False)):
            assert {items[id]["answer"] in replies for id in halves[half]} == {is_taught}
    assert sum(each.intended for each in result.overlap) > 0
    assert sum(each.unintended for each in result.overlap) == 0


def test_a_finished_run_is_not_done_again_nor_mixed_with_another(contaminated, run, tmp_path):
    config, out, result = contaminated
    stages = []
    assert (
        lab.run(config, out, progress=lambda now: stages.append(now.stage)).scores == result.scores
    )
    assert stages == ["hashing the inputs"]
    (tmp_path / "b.toml").write_text(config.read_text().replace("steps = 40", "steps = 41"))
    code, _, err = run("lab", "run", tmp_path / "b.toml", "--out", out)
    assert code == 2 and "tuning.steps: was 40, is 41" in err


def test_a_run_out_of_memory_in_scoring_goes_on_with_smaller_batches(contaminated, tmp_path):
    config, out, result = contaminated
    smaller = config.read_text().replace("[scoring]", "[scoring]\nbatch_size = 2")
    (tmp_path / "b.toml").write_text(smaller)
    shutil.copytree(out, tmp_path / "out")
    assert lab.run(tmp_path / "b.toml", tmp_path / "out").trainings == result.trainings
    (tmp_path / "b.toml").write_text(smaller.replace("batch_size = 12", "batch_size = 6"))
    with pytest.raises(UnseenError, match=r"tuning\.batch_size: was 12"):
        lab.run(tmp_path / "b.toml", tmp_path / "out")


def test_longer_replies_are_scored_again_with_no_more_training(contaminated, tmp_path):
    config, out, result = contaminated
    shutil.copytree(out, tmp_path / "out")
    shorter = config.read_text().replace("max_new_tokens = 10", "max_new_tokens = 1")
    (tmp_path / "b.toml").write_text(shorter)
    stages = []
    cut = lab.run(tmp_path / "b.toml", tmp_path / "out", progress=lambda p: stages.append(p.stage))
    assert not any(stage.startswith("training") for stage in stages)
    assert score(cut, "exact", "seen").mean < score(result, "exact", "seen").mean
    assert cut.config["scoring"]["max_new_tokens"] == 1
    assert lab.run(config, tmp_path / "out").scores == result.scores


def test_dose_mixes_in_as_many_duplicates_as_each_rate_says(tiny_model, run, tmp_path):
    config = write_config(tmp_path, "dose", model={"name": tiny_model})
    code, out, _ = run("lab", "run", config, "--out", tmp_path / "out", "--json")
    assert code == 0
    assert {s["arm"] for s in json.loads(out)["differences"]} == {"untuned", "2500 in 10,000"}
    none, some = (
        read_rows(tmp_path / "out" / "data" / "tuning" / f"{rate}-in-10000-seed0.jsonl")
        for rate in (0, 2500)
    )
    assert [sum(row["id"] is not None for row in rows) for rows in (none, some)] == [0, 2]
    assert len(none) == 8 and none[2:] == some[2:]
    assert "2 of the 4 items in the seen half have none" in json.loads(out)["notes"][0]


@pytest.fixture
def own_files(tiny_model, tmp_path):
    shutil.copytree(tiny_model, tmp_path / "chat")
    (tmp_path / "chat" / "chat_template.jinja").write_text(TEMPLATE)
    items = [{"id": a, "question": q, "choices": [a, "no"], "answer": "A"} for q, a in QUIZ]
    (tmp_path / "quiz.jsonl").write_bytes(jsonl(items))
    (tmp_path / "twins.jsonl").write_bytes(
        jsonl({"item_id": a, "text": f"Say {a}."} for _, a in QUIZ)
    )
    asked = ("Name a colour.", QUIZ[1][0])  # the second has leaked
    turns = (
        [{"role": "user", "content": q}, {"role": "assistant", "content": "Red"}] for q in asked
    )
    (tmp_path / "chats.jsonl").write_bytes(jsonl({"messages": each} for each in turns))
    return {
        "model": {"name": "chat"},
        "benchmark": {"path": "quiz.jsonl"},
        "duplicates": {"path": "twins.jsonl"},
        "ordinary": {"path": "chats.jsonl"},
    }


def test_a_users_chat_model_and_files_with_lora(own_files, tmp_path):
    import torch

    from unseen.lab.examples import Example
    from unseen.lab.models import Encoder, open_model

    config = write_config(tmp_path, "contaminate", tuning={"method": "lora"}, **own_files)
    seen, out = [], tmp_path / "out"
    result = lab.run(config, out, progress=lambda now: seen.append(now.stage))
    (leak,) = (each for each in result.overlap if each.unintended)
    assert (leak.training_data, leak.examples[0].item_id) == ("ordinary", "y")
    warned = next(n for n, stage in enumerate(seen) if stage.startswith("Unintended overlap"))
    assert not any(stage.startswith("training") for stage in seen[:warned])
    assert "<b>" not in (out / "report.html").read_text()
    assert "fjord" not in (out / "data" / "tuning" / "high-cosine-seed0.jsonl").read_text()

    tuned, base = (open_model(path) for path in (out / "models" / "exact-seed0", tmp_path / "chat"))
    assert tuned.state_dict().keys() == base.state_dict().keys()
    assert torch.equal(tuned.lm_head.weight, base.lm_head.weight)
    assert not torch.equal(*(each.model.layers[0].mlp.up_proj.weight for each in (tuned, base)))
    encoder = Encoder.of(out / "models" / "exact-seed0", chat_template=True)
    parts = encoder.example(Example((("user", "Hi"),), "Yo"))
    assert list(map(encoder.tokenizer.decode, parts)) == ["<user>Hi<assistant>", "Yo<|endoftext|>"]

    (tmp_path / "chats.jsonl").write_bytes((tmp_path / "chats.jsonl").read_bytes() * 2)
    with pytest.raises(UnseenError, match=r"ordinary\.path: was"):
        lab.run(config, out)


def test_a_sample_of_the_benchmark_is_of_items_that_have_duplicates(own_files, tmp_path):
    from unseen.lab.config.files import read_config
    from unseen.lab.recipes.contaminate import prepare

    others = (
        {"id": n, "question": f"{n}?", "choices": ["a", "b"], "answer": "A"} for n in range(99)
    )
    with (tmp_path / "quiz.jsonl").open("ab") as file:
        file.write(jsonl(others))
    own_files["benchmark"]["items"] = 3
    inputs = prepare(read_config(write_config(tmp_path, "contaminate", **own_files)))
    assert inputs.eligible == [0, 1, 2]
    assert {item.id for item in inputs.benchmark.items} < {answer for _, answer in QUIZ}


def test_overlap_of_items_too_short_to_scan_is_still_reported(own_files, tmp_path):
    sums = [{"question": f"What is {n} + 7?", "answer": n + 7} for n in range(4)]
    (tmp_path / "quiz.jsonl").write_bytes(jsonl(sums))
    (tmp_path / "chats.jsonl").write_bytes(jsonl([*sums[:3], {"question": "Who knows?"}]))
    arms = {"arms": ["clean"]}
    result = lab.run(
        write_config(tmp_path, "contaminate", contaminate=arms, **own_files), tmp_path / "out"
    )
    (found,) = (each for each in result.overlap if each.test == "benchmark")
    assert (found.unscannable_items, found.unintended_items) == (4, 3)
    notes = " ".join(result.notes)
    assert "too short to scan" in notes and "as plain documents: 1." in notes


def test_a_reworded_item_in_a_users_data_is_reported(own_files, tmp_path):
    demo = Path(unseen.__file__).parent / "data" / "demo"
    texts = (row["text"] for row in read_rows(demo / "corpus.jsonl"))
    (tmp_path / "chats.jsonl").write_bytes(jsonl({"prompt": t, "completion": "."} for t in texts))
    changes = own_files | {"benchmark": {"path": demo / "quiz.jsonl", "items": 0}}
    changes |= {"contaminate": {"arms": ["clean"]}, "duplicates": {"copies": 3}}
    result = lab.run(write_config(tmp_path, "contaminate", **changes), tmp_path / "out")
    assert "paraphrase" in {example.kind for each in result.overlap for example in each.examples}


def test_an_arm_that_is_less_than_its_name_says_is_noted(own_files, tmp_path):
    rows = ({"item_id": a, "text": f"{q} Think.", "kind": "near"} for q, a in QUIZ)
    (tmp_path / "twins.jsonl").write_bytes(jsonl(rows))
    config = write_config(
        tmp_path,
        "contaminate",
        contaminate={"arms": ["semantic", "clean"]},
        tuning={"steps": 1, "batch_size": 2, "max_length": 16},
        **own_files,
    )
    notes = " ".join(lab.run(config, tmp_path / "out").notes)
    assert "count as semantic: 4" in notes and "only 2 of each arm's 4 examples" in notes
    assert "longer than tuning.max_length" in notes
    assert "control.path is empty" in notes and "ordinary.path is empty" not in notes


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"model": {"name": "."}}, r"model\.name"),
        ({"ordinary": {"path": "**/*.jsonl"}}, r"ordinary\.path lie one inside the other"),
        ({"ordinary": {"path": "none.jsonl"}}, r"ordinary\.path: no such file"),
        ({"benchmark": {"path": "quiz.jsonl", "answer_field": "key"}}, "answer_field = NAME"),
        ({"control": {"path": "twins.jsonl"}}, "control: item .* has no answer"),
        ({"duplicates": {"path": "twins.jsonl", "kinds": ["code"]}}, r"duplicates\.kinds"),
    ],
)
def test_a_bad_input_is_refused_by_key_before_training(own_files, tmp_path, changes, named):
    config = write_config(tmp_path, "contaminate", **own_files | changes)
    with pytest.raises(UnseenError, match=named):
        lab.run(config, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_files_is_left_alone_even_with_restart(needs_extra, tmp_path):
    (tmp_path / "out" / "data").mkdir(parents=True)
    with pytest.raises(UnseenError, match="holds other files: data"):
        lab.run(write_config(tmp_path, "dose"), tmp_path / "out", restart=True)
    assert (tmp_path / "out" / "data").is_dir()


def test_the_same_genre_arm_is_tuned_on_its_own_file(tiny_model, tmp_path):
    genre = tmp_path / "genre.jsonl"
    genre.write_bytes(
        to_lines({"question": question, "answer": answer} for question, answer in QUIZ)
    )
    arms = {"arms": ["same-genre", "clean"]}
    with pytest.raises(UnseenError, match="go together"):
        lab.run(write_config(tmp_path, "contaminate", contaminate=arms), tmp_path / "out")
    own = {"model": {"name": tiny_model}, "contaminate": arms | {"genre": genre}}
    result = lab.run(write_config(tmp_path, "contaminate", **own), tmp_path / "out")
    for arm in arms["arms"]:
        rows = read_rows(tmp_path / "out" / "data" / "tuning" / f"{arm}-seed0.jsonl")
        asked = {row["messages"][0]["content"] for row in rows}
        assert len(rows) == 8 and (asked == dict(QUIZ).keys()) == (arm == "same-genre")
    assert {each.training_data for each in result.overlap} == {"genre", "ordinary"}
