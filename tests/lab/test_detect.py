"""`lab detect` on models whose training data is known."""

import json
import math
import shutil
import statistics

import pytest
from scipy import stats

import unseen
from tests.lab.configs import read_rows
from unseen import lab
from unseen.common.messages import UnseenError
from unseen.items.item import Item
from unseen.lab.detection import texts
from unseen.results.records import to_lines

pytestmark = pytest.mark.slow


def outcome(result, test, part):
    return next(each for each in result.tests if (each.test, each.part) == (test, part))


def written(path, rows):
    path.write_bytes(to_lines(rows))
    return path


class Plain:
    """One text at a time, with the whole softmax, and by the papers' definitions."""

    def __init__(self, name):
        from transformers import AutoModelForCausalLM, AutoTokenizer

        self.model = AutoModelForCausalLM.from_pretrained(name, dtype="float32")
        self.tokenizer = AutoTokenizer.from_pretrained(name)

    def after(self, before, text):
        """The log-probability and z-score of each token that `text` adds to `before`."""
        import torch

        tokens = self.tokenizer.encode(before + text)
        with torch.no_grad():
            rows = self.model(torch.tensor([tokens])).logits[0].double().log_softmax(-1)
        found = []
        for n in range(max(1, len(self.tokenizer.encode(before))), len(tokens)):
            row = rows[n - 1]
            mean = (row.exp() * row).sum().item()
            deviation = math.sqrt((row.exp() * row**2).sum().item() - mean**2)
            found.append((row[tokens[n]].item(), (row[tokens[n]].item() - mean) / deviation))
        return found

    def mean(self, before, text, last=0):
        return statistics.fmean(value for value, _ in self.after(before, text)[-last:])

    def min_k(self, before, text):
        scores = sorted(z for _, z in self.after(before, text))
        return statistics.fmean(scores[: max(1, len(scores) // 5)])


def saving(original, reworded):
    return (original - reworded) / max(-original, -reworded)


@pytest.mark.parametrize("kind", ["tiny", "chat"])
def test_each_test_agrees_with_a_plain_reference(kind, exposed, tmp_path, monkeypatch):
    from unseen.lab.detection import job
    from unseen.lab.detection.texts import Wording

    name = exposed.exact if kind == "tiny" else "HuggingFaceTB/SmolLM2-135M-Instruct"
    rows, plain = exposed.rows[: 12 if kind == "tiny" else 4], Plain(name)
    reworded = read_rows(exposed.reworded)[: len(rows)]

    def fixed(scorer, *_):
        return Wording("", "Q: ", "A: ", scorer.chat)

    def prompt(*turns):
        if kind == "tiny":
            earlier = f"Question: {turns[0]}\nAnswer: {turns[1]}\n\n" if turns[1:] else ""
            return f"{earlier}Question: {turns[-1]}\nAnswer:"
        roles = ("user", "assistant", "user")
        chat = [{"role": r, "content": text} for r, text in zip(roles, turns, strict=False)]
        return plain.tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)

    monkeypatch.setattr(job, "likeliest_wording", fixed)
    files = written(tmp_path / "items.jsonl", rows), written(tmp_path / "other.jsonl", reworded)
    result = lab.detect(name, files[0], tmp_path / "out", variants=files[1], threads=1)
    assert result.uses_context == (kind == "chat")

    wanted = []
    for row, other, anew in zip(rows, texts._contexts(rows, 0), reworded, strict=True):
        asked, question = prompt(row["question"]), f"Q: {row['question']}"
        answer = row["answer"] if kind == "chat" else f" {row['answer']}"
        own = {
            "codec answers": plain.mean(asked, answer)
            - plain.mean(prompt(other["question"], other["answer"], row["question"]), answer),
            "reworded questions": saving(
                plain.mean("", question), plain.mean("", f"Q: {anew['text']}")
            ),
            "reworded answers": saving(
                plain.mean(asked, answer), plain.mean(prompt(anew["text"]), answer)
            ),
            "min-k++ questions": plain.min_k("", question),
            "min-k++ answers": plain.min_k(asked, answer),
        }
        last = len(plain.tokenizer.encode(question)) - 10
        in_context = plain.mean("", f"Q: {other['question']}\n\n{question}", last)
        wanted.append(own | {"codec questions": plain.mean("", question, last) - in_context})
    found = [row["figures"] for row in read_rows(tmp_path / "out/items.jsonl")]
    assert found == [pytest.approx(each, rel=2e-3, abs=2e-3) for each in wanted]

    for part in ("questions", "answers"):
        columns = {t: [each[f"{t} {part}"] for each in wanted] for t in ("codec", "min-k++")}
        for test, line in (("codec", 0), ("min-k++", -1)):
            share = statistics.fmean(value > line for value in columns[test])
            assert outcome(result, test, part).figure.value == pytest.approx(share)
        gaps = stats.ttest_1samp([each[f"reworded {part}"] for each in wanted], 0)
        figure = outcome(result, "reworded", part).figure
        assert (figure.low, figure.high) == pytest.approx(gaps.confidence_interval(), abs=5e-3)

    def likelihood(*pair):
        text = "\n\n".join(f"Q: {row['question']}\nA: {row['answer']}" for row in pair)
        return sum(value for value, _ in plain.after("", text))

    gaps = [likelihood(a, b) - likelihood(b, a) for a, b in zip(rows[::2], rows[1::2], strict=True)]
    p_value = stats.ttest_1samp(gaps, 0, alternative="greater").pvalue
    assert outcome(result, "exchangeability", "items").figure.p_value == pytest.approx(
        p_value, 1e-2
    )


def test_an_exact_arm_is_found_out_and_a_clean_one_is_not(exposed, tmp_path, run):
    flags = ("--benchmark", exposed.seen, "--out", tmp_path, "--variants", exposed.reworded)
    status, out, _ = run("lab", "detect", exposed.exact, *flags, "--reference", exposed.clean)
    assert status == 0 and "Evidence of exposure. " in out and "reference" in out
    assert "<h1>Evidence of exposure</h1>" in (tmp_path / "report.html").read_text("utf-8")
    status, out, _ = run("lab", "detect", exposed.clean, *flags, "--json")
    assert json.loads(out) == json.loads((tmp_path / "results.json").read_bytes())
    assert json.loads(out)["conclusion"] != "evidence of exposure"
    assert not json.loads(out)["uses_context"]  # it is too small, so CoDeC alone does not count
    assert all(each["lab"] for each in json.loads(out)["tests"])
    # This one was pretrained on other problems from the same templates.
    assert lab.detect(exposed.base, exposed.seen, tmp_path).conclusion != "evidence of exposure"


def test_a_file_that_was_read_in_order_is_found_out_in_its_own_wording(exposed, tmp_path):
    import torch

    plain = Plain(exposed.clean)
    items = [f"Q: {row['question']}\nA: {row['answer']}" for row in exposed.rows]
    documents = ["\n\n".join(items[n : n + 2]) for n in range(0, len(items), 2)]
    batch = plain.tokenizer(documents, padding=True, return_tensors="pt")
    labels = batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)
    optimiser = torch.optim.Adam(plain.model.parameters(), 4e-3)
    for _ in range(40):
        plain.model(**batch, labels=labels).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    for part in (plain.model, plain.tokenizer):
        part.save_pretrained(tmp_path / "model")
    result = lab.detect(tmp_path / "model", exposed.seen, tmp_path / "out", threads=1)
    assert outcome(result, "exchangeability", "items").finding == "alarm"
    assert "'Q: …\\nA: …'" in result.wordings[result.model]
    sorted_file = written(
        tmp_path / "sorted.jsonl", sorted(exposed.rows, key=lambda r: r["answer"])
    )
    result = lab.detect(tmp_path / "model", sorted_file, tmp_path / "out", threads=1)
    assert outcome(result, "exchangeability", "items").finding == "quiet"


def test_rescore_takes_the_ranks_as_weak_evidence(exposed, tmp_path, run):
    lab.detect(exposed.exact, exposed.both, tmp_path / "out", threads=1)
    seen = {row["id"] for row in exposed.rows}
    rows = [{"id": row["id"], "correct": row["id"] in seen} for row in read_rows(exposed.both)]
    log = written(tmp_path / "log.jsonl", rows)
    result = unseen.rescore(tmp_path / "out", log)
    [score] = result.results
    assert result.evidence == "weak" and score.seen.n == 44 and score.gap.difference > 0.5
    assert unseen.rescore(tmp_path / "out", log, min_score=0.75).results[0].seen.n == 22
    status, out, _ = run("rescore", tmp_path / "out", log)
    assert status == 0 and "ranked high" in out and "weak evidence" in out
    assert run("rescore", tmp_path / "out", log, "--same-only")[0] == 2
    # The ranks also serve as a log, beside a scan.
    scan = unseen.scan(exposed.seen, exposed.both, depth="lexical")
    assert unseen.rescore(scan, tmp_path / "out/items.jsonl").results[0].all.n == 88


def test_rescore_joins_a_sample_by_position_and_leaves_the_rest_out(exposed, tmp_path):
    rows = [{"question": r["question"], "answer": r["answer"]} for r in read_rows(exposed.both)]
    lab.detect(exposed.exact, written(tmp_path / "items.jsonl", rows), tmp_path / "out", limit=40)
    seen = {row["question"] for row in exposed.rows}
    log = [{"doc_id": n, "correct": row["question"] in seen} for n, row in enumerate(rows)]
    [score] = unseen.rescore(tmp_path / "out", written(tmp_path / "log.jsonl", log)).results
    assert (score.seen.n, score.unseen.n, score.missing) == (20, 20, 0)
    assert score.gap.difference > 0.5


def test_a_function_is_judged_on_its_body():
    from unseen.lab.detection.texts import Wording

    item = Item(
        "1", 'def one():\n    """Gives 1."""\n', answer="    return 1", tests="assert one()"
    )
    [made] = texts.texts_of([item], {}, Wording(), 0).items
    assert made.answer == made.prompt + "    return 1"


def test_a_stopped_run_goes_on_and_gives_the_same(exposed, tmp_path):
    def detect(out, **more):
        said = []
        result = lab.detect(
            exposed.exact, exposed.seen, tmp_path / out, progress=said.append, **more
        )
        return result, [each for each in said if each.stage.startswith("scoring")]

    def stop(now):
        if now.stage.startswith("scoring") and now.done > now.total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lab.detect(exposed.exact, exposed.seen, tmp_path / "a", progress=stop)
    assert not (tmp_path / "a/results.json").exists()
    (resumed, said), (whole, _) = detect("a"), detect("b")
    assert said[0].done > said[0].total / 2
    values = [[t.figure and t.figure.value for t in each.tests] for each in (resumed, whole)]
    assert values[0] == pytest.approx(values[1], abs=1e-3)
    assert detect("a") == (resumed, [])
    assert detect("a", restart=True)[1][0].done < said[0].done


def test_another_model_in_the_same_folder_is_scored_anew(exposed, tmp_path):
    for model in (exposed.exact, exposed.clean):
        shutil.copytree(model, tmp_path / "model", dirs_exist_ok=True)
        result = lab.detect(tmp_path / "model", exposed.seen, tmp_path / "out", threads=1)
        assert (result.conclusion == "evidence of exposure") == (model == exposed.exact)


def test_a_test_that_cannot_run_says_why(exposed, tmp_path):
    rows = [{"question": row["question"]} for row in exposed.rows]
    rows[3]["question"] *= 20
    result = lab.detect(exposed.clean, written(tmp_path / "bare.jsonl", rows), tmp_path / "out")
    assert "--variants" in outcome(result, "reworded", "questions").reason
    assert "no answers" in outcome(result, "codec", "answers").reason
    assert outcome(result, "min-k++", "questions").figure.count == len(rows) - 1
    assert "do not fit" in result.notes[0]
    assert read_rows(tmp_path / "out/items.jsonl")[3]["score"] is None
    for limit in (1, 9):
        few = lab.detect(exposed.exact, exposed.seen, tmp_path / "out", limit=limit)
        assert (few.conclusion, few.items) == ("cannot tell", limit)


def test_bad_input_is_refused_and_nothing_is_lost(exposed, tmp_path):
    (tmp_path / "taken").mkdir()
    mine = written(tmp_path / "taken/items.jsonl", exposed.rows)
    near = written(
        tmp_path / "near.jsonl", [r | {"kind": "near"} for r in read_rows(exposed.reworded)]
    )
    cases = {
        "holds other files": {"out": tmp_path / "taken"},
        "one inside the other": {"benchmark": mine, "out": tmp_path / "taken"},
        "no row is of kind paraphrase": {"variants": near},
        "is the model itself": {"reference": exposed.exact},
        "cannot load the model": {"model": tmp_path / "taken"},
        "No such file or directory": {"model": tmp_path / "absent"},
        "--limit must be at least 1": {"limit": 0},
        "--seed is too large": {"seed": 2**64},
        "--tokenizer is for a server": {"tokenizer": exposed.exact},
    }
    usual = {"model": exposed.exact, "benchmark": exposed.seen, "out": tmp_path / "out"}
    for cause, changes in cases.items():
        with pytest.raises(UnseenError, match=cause):
            lab.detect(**usual | changes)
    assert read_rows(mine) == exposed.rows and not (tmp_path / "out").exists()


@pytest.mark.parametrize("count", [5, 6])
def test_a_sample_keeps_neighbours_together(count):
    items = [Item(str(n), "?") for n in range(41)]
    ids = [int(item.id) for item in texts.sample_pairs(items, count, seed=3)]
    assert len(ids) == count and [n + 1 for n in ids[:-1:2]] == ids[1::2]
