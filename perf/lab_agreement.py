"""`unseen lab probe` beside lm-eval, on one model: `python -m perf.lab_agreement`.

lm-eval runs in `--lm-eval-python`, an environment that has it, with torch and Transformers.
Where a tokenizer adds a start token, as the lab's and Llama's do, lm-eval needs
`add_bos_token=False` for bits per byte, or it scores that token as part of the text.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from unseen import lab
from unseen.items.layout import ItemFields
from unseen.items.variant_rules import statement
from unseen.lab.inputs import read_items, sample
from unseen.results.records import to_lines

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SHORT_CHARACTERS = 200  # of a question with its choices; MMLU's long ones take a CPU seconds each

_LISTED = "{% for c in choices %}\n{{'ABCD'[loop.index0]}}. {{c}}{% endfor %}"
TASKS = {
    "texts": {
        "output_type": "loglikelihood_rolling",
        "doc_to_text": "",
        "doc_to_target": "text",
        "metric_list": [{"metric": "bits_per_byte"}],
    },
    "choices": {
        "output_type": "multiple_choice",
        "doc_to_text": "Question: {{question}}\nAnswer:",
        "doc_to_choice": "choices",
        "doc_to_target": "answer",
        "metric_list": [{"metric": "acc"}, {"metric": "acc_norm"}],
    },
    "letters": {
        "output_type": "multiple_choice",
        "doc_to_text": "Question: {{question}}" + _LISTED + "\nAnswer:",
        "doc_to_choice": list("ABCD"),
        "doc_to_target": "answer",
        "metric_list": [{"metric": "acc"}],
    },
}
# A task, its metric in lm-eval, the same in the lab, and the field of an item that holds it.
COMPARED = (
    ("texts", "bits_per_byte", "bits per byte", None),
    ("choices", "acc", "accuracy", "right"),
    ("choices", "acc_norm", "accuracy, by length", "right_by_length"),
    ("letters", "acc", "accuracy", "right"),
)


def write_data(folder: Path, texts: int, questions: int) -> None:
    clear = read_items(DATA / "graded" / "clear.jsonl.gz", ItemFields()).items
    excerpts = [item.question for item in sample(clear, texts)]
    excerpts.append("\n\n".join(item.question for item in clear[:6]))  # longer than the context
    (folder / "texts.jsonl").write_bytes(to_lines({"text": text} for text in excerpts))
    mmlu = read_items(DATA / "benchmarks" / "mmlu.jsonl.gz", ItemFields()).items
    short = [item for item in mmlu if len(statement(item)) <= SHORT_CHARACTERS]
    rows = [
        {"question": item.question, "choices": item.choices, "answer": item.answer_index}
        for item in sample(short, questions)
    ]
    for name in ("choices", "letters"):
        (folder / f"{name}.jsonl").write_bytes(to_lines(rows))


def run_lm_eval(python: str, model: str, folder: Path) -> tuple[dict, dict[str, list[dict]]]:
    for name, task in TASKS.items():
        files = {"data_files": {"test": str(folder / f"{name}.jsonl")}}
        source = {"dataset_path": "json", "dataset_kwargs": files, "test_split": "test"}
        (folder / f"{name}.yaml").write_text(json.dumps({"task": name, **source, **task}))
    command = [python, "-m", "lm_eval", "--model", "hf", "--device", "cpu", "--log_samples"]
    command += ["--include_path", str(folder), "--output_path", str(folder / "lm-eval")]
    # Where a tokenizer adds a start token, lm-eval would score it as the first token of a text.
    for tasks, options in (("texts", ",add_bos_token=False"), ("choices,letters", "")):
        own = ["--model_args", f"pretrained={model},dtype=float32{options}", "--tasks", tasks]
        subprocess.run([*command, *own], check=True, stdout=sys.stderr)
    results, other = (json.loads(path.read_text()) for path in folder.rglob("results_*.json"))
    results["results"] |= other["results"]
    samples = {name: _lines(next(folder.rglob(f"samples_{name}_*.jsonl"))) for name in TASKS}
    return results, samples


def _lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2")
    parser.add_argument("--lm-eval-python", default=sys.executable)
    parser.add_argument("--texts", type=int, default=10)
    parser.add_argument("--questions", type=int, default=60)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_data(folder, given.texts, given.questions)
        theirs, samples = run_lm_eval(given.lm_eval_python, given.model, folder)
        ours = {}
        for task in TASKS:
            inputs = {"texts" if task == "texts" else "questions": folder / f"{task}.jsonl"}
            options = {"out": folder / task, "letters": task == "letters", "threads": 1}
            result = lab.probe(given.model, **inputs, **options)
            ours[task] = {measure.metric: measure for measure in result.measures}
        print(f"| Task | Metric | Items | lm-eval {theirs['lm_eval_version']} | unseen | Differ |")
        print("|---|---|---|---|---|---|")
        for task, their_metric, metric, field in COMPARED:
            own, value = ours[task][metric], theirs["results"][task][f"{their_metric},none"]
            pairs = zip(
                sorted(samples[task], key=lambda row: row["doc_id"]),
                _lines(folder / task / "items.jsonl"),
                strict=True,
            )
            differ = sum(a[their_metric] != b[field] for a, b in pairs) if field else ""
            print(f"| {task} | {metric} | {own.items} | {value:.6f} | {own.value:.6f} | {differ} |")


if __name__ == "__main__":
    main()
