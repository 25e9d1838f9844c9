"""`twins`, `intervene` and `inject`, for a few real steps and on the real filter."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.lab.configs import read_rows, score, write_config
from tests.support import jsonl
from unseen import UnseenError, boundary, lab

pytestmark = [pytest.mark.usefixtures("needs_extra"), pytest.mark.slow]

STORY = "The little dog ran to the park with {}. They played with a red ball. Then they went home."
LECTURE = (
    "Mitochondrial oxidative phosphorylation in specimen {} couples the electrochemical gradient "
    "to adenosine triphosphate synthesis, as the chemiosmotic hypothesis postulates."
)


def test_twins_differ_only_in_what_the_filter_keeps(tmp_path):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    out = tmp_path / "out"
    result = lab.run(write_config(tmp_path, "twins"), out)
    boundary.filter(out / "data" / "corpus", tmp_path / "again", grade=5, workers=1)
    kept, again = (
        read_rows(folder / "kept" / "part-00000.jsonl")
        for folder in (out / "data" / "bounded", tmp_path / "again")
    )
    assert kept == again and 0 < len(kept) == result.filtering.kept < 600
    bounded, twin = result.trainings
    for name in ("seed", "steps", "tokens", "parameters"):
        assert getattr(bounded, name) == getattr(twin, name)
    assert bounded.losses != twin.losses
    assert score(result, "twin", "within").items + score(result, "twin", "beyond").items == 24

    tests = {row["question"] for row in read_rows(out / "data" / "tests.jsonl")}
    corpus = "".join(row["text"] for row in read_rows(out / "data" / "corpus" / "part-00000.jsonl"))
    assert not any(question in corpus for question in tests)
    tokenizer = AutoTokenizer.from_pretrained(out / twin.model)
    assert len(tokenizer.tokenize(" many")) == 1 < len(tokenizer.tokenize(" equation"))
    assert AutoModelForCausalLM.from_pretrained(out / twin.model).config.model_type == "qwen3"


def test_a_random_arm_has_as_little_data_as_the_bounded_one(tmp_path):
    prose = ({"text": STORY.format(n), "easiness": n} for n in range(20))
    (tmp_path / "prose.jsonl").write_bytes(jsonl(prose))
    changes = {"boundary": {"random_arm": True}, "texts": {"path": "prose.jsonl"}}
    result = lab.run(write_config(tmp_path, "twins", **changes), tmp_path / "out")
    bounded, twin, sampled = result.trainings
    assert sampled.passes == bounded.passes > twin.passes and sampled.losses != bounded.losses
    [plot] = [each for each in result.plots if each.name == "texts"]
    assert [series.name for series in plot.series] == ["bounded", "twin", "random"]
    assert [point.x for point in plot.series[2].points] == [1.5, 5.5, 9.5, 13.5, 17.5]


def test_twins_on_a_users_corpus_reports_a_leak_and_a_broken_row(run, tmp_path):
    leaked = "How many red balls did the little dog carry home from the big park on Sunday?"
    texts = [form.format(n) for n in range(40) for form in (STORY, LECTURE)] + [leaked]
    (tmp_path / "web.jsonl").write_bytes(jsonl({"body": text} for text in texts) + b"{broken\n")
    (tmp_path / "quiz.csv").write_text(f"question,answer,level\n{leaked},2,K\nWhy is it so?,3,9\n")
    (tmp_path / "prose.jsonl").write_bytes(
        jsonl({"text": text, "easiness": n} for n, text in enumerate(["Quarks.", "A cat sat."]))
    )
    config = write_config(
        tmp_path,
        "twins",
        corpus={"path": "web.jsonl", "text_field": "body"},
        tests={"path": "quiz.csv"},
        boundary={"field": "level"},
        texts={"path": "prose.jsonl"},
    )
    code, out, err = run("lab", "run", config, "--out", tmp_path / "out", "--json")
    result = json.loads(out)
    assert (code, result["skipped"]) == (3, 1)
    assert err.index("Unintended overlap: corpus matches 1") < err.index("training bounded")
    assert {"within", "beyond", "texts easiness: 1"} <= {s["test"] for s in result["scores"]}
    assert "phosphor" not in (tmp_path / "out/models/twin-seed0/tokenizer.json").read_text("utf-8")


def test_a_file_that_is_no_boundary_is_refused_at_once(run, tmp_path):
    (tmp_path / "b.npz").write_text("words")
    config = write_config(tmp_path, "twins", boundary={"path": "b.npz"})
    for flags in (("--dry-run",), ("--out", tmp_path / "out")):
        code, _, err = run("lab", "run", config, *flags)
        assert code == 2 and "boundary.path" in err
    assert not (tmp_path / "out").exists()


def test_a_boundary_for_another_grade_is_refused(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "released" / "formats-1.zip") as archive:
        archive.extract("grade3.npz", tmp_path)
    with pytest.raises(UnseenError, match=r"try: boundary\.grade = 3"):
        lab.run(write_config(tmp_path, "twins", boundary={"path": "grade3.npz"}), tmp_path / "out")


def test_test_items_need_a_grade(tmp_path):
    (tmp_path / "quiz.csv").write_text("question,answer,level\nWhy?,2,3\n")
    with pytest.raises(UnseenError, match=r"(?s)no grade.*boundary\.field"):
        lab.run(write_config(tmp_path, "twins", tests={"path": "quiz.csv"}), tmp_path / "out")


def test_intervene_runs_every_arm_from_the_bounded_model(tmp_path):
    result = lab.run(write_config(tmp_path, "intervene"), tmp_path / "out")
    arms = {each.arm for each in result.differences}
    assert {"twin", "0.4M parameters", "SFT within, GRPO beyond", "3-shot, dialogue"} < arms
    trainings = {each.model.removeprefix("models/"): each for each in result.trainings}
    assert trainings["bounded-0.4M-seed0"].parameters > trainings["bounded-seed0"].parameters
    assert len(trainings["sft-beyond-grpo-beyond-seed0"].rewards) == 2


def test_grpo_makes_the_rewarded_answer_likelier(tiny_model, contaminated, tmp_path):
    from dataclasses import replace

    from unseen.engine.control import silent
    from unseen.items.item import Item
    from unseen.lab.config.presets import preset
    from unseen.lab.config.sections import Grpo
    from unseen.lab.training.tuning import reinforce
    from unseen.lab.workspace import Workspace

    grpo = Grpo(steps=12, batch_size=32, learning_rate=1e-3, temperature=1.5)
    config = replace(preset("intervene"), grpo=grpo)
    config = replace(config, scoring=replace(config.scoring, max_new_tokens=8))
    rows = read_rows(contaminated[1] / "data" / "tuning" / "exact-seed0.jsonl")
    question, answer = (turn["content"] for turn in rows[0]["messages"])
    space = Workspace(config, tmp_path, silent, {})
    reinforce(space, "grpo", tiny_model, [Item("x", question, answer=answer)] * 4, 0)
    rewards = space.trainings[0].rewards
    assert 0 < sum(rewards[:3]) < sum(rewards[-3:])


def test_inject_teaches_the_concept_only_through_its_dose(tmp_path):
    concept = {"doses": [0, 8], "steps": 4, "learning_rate": 3e-3}
    result = lab.run(write_config(tmp_path, "inject", concept=concept), tmp_path / "out")
    assert "percent" not in (tmp_path / "out" / "data" / "corpus" / "part-00000.jsonl").read_text()

    def bits(arm, step):
        return score(result, arm, "concept", "bits of the right answer", step).mean

    assert bits("8 documents", 0) == bits("0 documents", 0)
    assert bits("8 documents", 4) < bits("0 documents", 4)
    assert [point.x for point in result.plots[0].series[0].points] == [0, 2, 4, 6]
