"""The label job: a judge grades a sample in three ways, and the labels that agree are kept."""

import heapq
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from unseen.boundary.labels import BEYOND, LAST_GRADE_FIELD, WITHIN, read_batches, text_of
from unseen.boundary.rules import DEFAULT_GRADE
from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.batch import TextBatch
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.records.chunk import Skipped
from unseen.corpus.storage.shard import name_of
from unseen.corpus.storage.staging import starts_with, whole_file
from unseen.engine.control import OnProgress, Progress
from unseen.inference import grading
from unseen.inference.chat import Chat
from unseen.results.boundary import FORMAT, LabelResult, expected_cost
from unseen.results.records import to_lines

SAMPLE = 1000
# For the estimate alone: English has about four characters a token, and a reply is one sentence.
CHARACTERS_A_TOKEN, REPLY_TOKENS = 4, 50
_KIND = "unseen-boundary-labels"


def label(
    corpus: Paths,
    out: str | Path | None = None,
    *,
    judge: str | None = None,
    judge_model: str | None = None,
    grade: int = DEFAULT_GRADE,
    sample: int = SAMPLE,
    seed: int = 0,
    text_fields: str | Sequence[str] = (),
    dry_run: bool = False,
    progress: OnProgress | None = None,
) -> LabelResult:
    """Writes to `out` the labels for `fit`. `judge` is the URL of an OpenAI-compatible server.

    The expected calls and tokens go to `progress` before any call. A dry run stops there.
    """
    if not 0 <= grade <= grading.LAST_SCHOOL_GRADE:
        raise UnseenError(f"--grade must be from 0 (kindergarten) to 12, not {grade}")
    if sample < 1:
        raise UnseenError(f"--sample must be at least 1, not {sample}")
    if not dry_run and not (out and judge and judge_model):
        fix = "--out FILE --judge URL --judge-model NAME, or --dry-run for the cost alone"
        raise UnseenError("labelling needs a judge, and a file to write", fix=fix)
    chat = Chat(judge, judge_model) if judge and judge_model else None
    skipped: list[Skipped] = []
    rows = _draw(read_batches(corpus, CorpusFields(as_tuple(text_fields)), skipped), sample, seed)
    bands = grading.bands_for(grade)
    prompts = [grading.prompts_for(row["text"], list(bands)) for row in rows]
    distinct = {(p.system, p.user): p for own in prompts for p in own}
    new = [each for each in distinct.values() if not (chat and chat.cached(each))]
    tokens = sum(len(each.system) + len(each.user) for each in new) // CHARACTERS_A_TOKEN
    cost = len(new), tokens, REPLY_TOKENS * len(new)
    result = LabelResult(None, len(rows), *cost, 0, 0, 0, {}, len(skipped), [])
    if dry_run:
        return result
    assert chat and out
    if progress:
        progress(Progress("judging", note=expected_cost(result)))
    path = Path(out).expanduser()
    with whole_file(
        path, "a file of labels", lambda old: starts_with(old, f'{{"format":"{_KIND}"')
    ) as draft:
        answered = dict(zip([(p.system, p.user) for p in new], chat.ask_all(new), strict=True))
        labels, failures = list[dict](), Counter[str]()
        for row, own in zip(rows, prompts, strict=True):
            answers = {answered.get((p.system, p.user)) or chat.cached(p) for p in own}
            if errors := [each for each in answers if not isinstance(each, str)]:
                failures[str(errors[0])] += 1
            elif len(answers) == 1:
                band = str(answers.pop())
                side = WITHIN if bands[band] else BEYOND
                labels.append(row | {"grade": band, "label": side, LAST_GRADE_FIELD: grade})
        if failures.total() == len(rows):
            cause = f"the judge at {chat.url} graded nothing: {failures.most_common(1)[0][0]}"
            raise UnseenError(cause, fix="check --judge and --judge-model")
        draft.write_bytes(to_lines(labels))
    return replace(
        result,
        out=name_of(path),
        labelled=len(labels),
        disagreed=len(rows) - len(labels) - failures.total(),
        unanswered=failures.total(),
        by_grade=dict(Counter(each["grade"] for each in labels)),
        notes=[f"No answer for {n:,} of the texts: {cause}." for cause, n in failures.items()],
    )


def _draw(batches: Iterator[TextBatch], sample: int, seed: int) -> list[dict]:
    """A uniform sample, in the corpus's order: the documents that draw the highest lots."""
    lots, chosen = random.Random(seed), list[tuple[float, int, dict]]()
    for number, (batch, n) in enumerate((each, n) for each in batches for n in range(len(each))):
        lot = lots.random()
        is_drawn = len(chosen) < sample or lot > chosen[0][0]
        if is_drawn and (text := text_of(batch, n)[: grading.MAX_CHARACTERS].strip()):
            record = {"format": _KIND, "format_version": FORMAT}
            doc_id = None if batch.ids is None else batch.ids[n].as_py()
            record |= {"file": batch.file, "row": int(batch.rows[n]), "doc_id": doc_id}
            add = heapq.heappush if len(chosen) < sample else heapq.heapreplace
            add(chosen, (lot, number, record | {"text": text}))
    if not chosen:
        raise UnseenError("the corpus has no text to label")
    return [record for _, _, record in sorted(chosen, key=lambda each: each[1])]
