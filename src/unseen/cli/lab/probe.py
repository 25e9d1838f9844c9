"""unseen lab probe"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import unseen
from unseen import lab
from unseen.cli import options
from unseen.cli.lab.showing import Lines, print_table
from unseen.cli.options import valued
from unseen.cli.terminal import print_json, safe


class Score(StrEnum):
    auto = "auto"
    likelihood = "likelihood"
    answer = "answer"
    tests = "tests"


def _flag(name: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(name, help=text)


def command(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A Hugging Face name or folder.")],
    texts: Annotated[list[str] | None, valued("FILE", "For bits per byte; repeatable.")] = None,
    questions: Annotated[list[str] | None, valued("FILE", "For accuracy; repeatable.")] = None,
    by: Annotated[list[str] | None, valued("FIELD", "To group by; repeatable.")] = None,
    out: Annotated[Path | None, valued("DIR", "For results.json, a report and each reply.")] = None,
    score: Annotated[
        Score, typer.Option(help="auto is likelihood for choices, tests for code, else answer.")
    ] = Score.auto,
    letters: Annotated[bool, _flag("--letters", "List the choices, and score A, B, C...")] = False,
    run_tests: Annotated[
        bool, _flag("--run-tests", "Run the model's code on this machine, with no sandbox.")
    ] = False,
    pass_at: Annotated[list[int] | None, valued("K", "Also pass@K; repeatable.")] = None,
    samples: Annotated[int | None, valued("N", "For pass@K; the largest K by default.")] = None,
    temperature: Annotated[float, valued("T", "Of those samples; 1 by default.")] = 1.0,
    variants: Annotated[
        Path | None, valued("FILE", "From expand: measure the gap between items and these.")
    ] = None,
    expand: Annotated[bool, _flag("--expand", "The same, with variants made by rule.")] = False,
    chat_template: Annotated[bool, _flag("--chat-template", "Ask through the model's.")] = False,
    max_new_tokens: Annotated[int, valued("N", "Of a reply; 256 by default.")] = 256,
    limit: Annotated[int | None, valued("N", "A fixed random sample of each file.")] = None,
    seed: options.Seed = 0,
    batch_size: Annotated[int, valued("N", "Sequences at once; 16 by default.")] = 16,
    device: Annotated[str | None, valued("NAME", "cpu, cuda:1...; by default the best.")] = None,
    threads: Annotated[int | None, valued("N", "On the CPU; by default all cores.")] = None,
    text_field: Annotated[str | None, valued("NAME", "The texts' field.")] = None,
    question_field: options.QuestionField = None,
    passage_field: options.PassageField = None,
    choices_field: options.ChoicesField = None,
    answer_field: options.AnswerField = None,
    id_field: options.IdField = None,
    json: options.Json = False,
) -> None:
    """Measure what a causal language model knows."""
    from unseen.reporting.lab_tables import measure_table

    fields = unseen.ItemFields(question_field, passage_field, choices_field, answer_field, id_field)
    result = lab.probe(
        model,
        texts=texts or (),
        questions=questions or (),
        out=out,
        by=by or (),
        score=score.value,
        letters=letters,
        run_tests=run_tests,
        pass_at=pass_at or (),
        samples=samples,
        temperature=temperature,
        variants=variants,
        expand=expand,
        chat_template=chat_template,
        max_new_tokens=max_new_tokens,
        limit=limit,
        seed=seed,
        batch_size=batch_size,
        device=device,
        threads=threads,
        text_field=text_field,
        item_fields=fields,
        progress=Lines(),
    )
    for note in result.notes:
        print("note:", note, file=sys.stderr)
    if json:
        print_json(result)
        return
    print_table(measure_table(result.measures))
    if out:
        print(safe(f"Report: {out / 'report.html'}"))
