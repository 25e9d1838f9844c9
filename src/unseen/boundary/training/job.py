"""The fit job: train on two thirds of the texts, and set the threshold on the rest."""

import hashlib
import math
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unseen.boundary import leak_bounds
from unseen.boundary.labels import BEYOND, NAME_THE_SIDES, Labelled, read_labelled
from unseen.boundary.model import Boundary, Floats, Head, Level, from_bytes, to_bytes
from unseen.boundary.rules import Rules, Transformer, read_phrases, read_ratings
from unseen.boundary.stages import notation
from unseen.boundary.stages.cascade import ESTIMATES_NOTE, Cascade, apply
from unseen.boundary.stages.classifier import Features, head_scores, highest_by_document
from unseen.boundary.text.lexicon import english
from unseen.boundary.text.tokens import Text
from unseen.boundary.training.stage_fits import STAGE_LOSS, Example, Training, sentences
from unseen.common.arguments import Paths, as_tuple
from unseen.common.messages import UnseenError
from unseen.corpus.batch import TextBatch
from unseen.corpus.fields.choosing import CorpusFields
from unseen.corpus.storage.shard import name_of, printable
from unseen.corpus.storage.staging import whole_file
from unseen.engine.control import OnProgress, Progress
from unseen.inference.encoders import encoder, has_gpu
from unseen.kernels.boundary.grams import FORMS
from unseen.results.boundary import FitResult

MAX_LEAK = 0.01
FOLDS, HELD_OUT = 4, -1
FEWEST = 12  # on each side: a third is held out, and each fold needs two
# Sentences of each text train the model too, so that it can judge a one-line text.
SENTENCES, LINE_WEIGHT = 4, 0.15
# The windows nearest the boundary, which train a transformer's head. Each costs about 20 ms.
HEAD_WINDOWS = 2000

_HAIR = 1e-3  # keeps a threshold clear of a score, which rounding could move


def fit(
    labelled: Paths,
    out: str | Path,
    *,
    max_leak: float = MAX_LEAK,
    grade: int | None = None,
    exclude_phrases: str | Path | Sequence[str] | None = None,
    aoa: str | Path | None = None,
    transformer: Transformer | None = "auto",
    text_fields: str | Sequence[str] = (),
    label_field: str | None = None,
    beyond: str | Sequence[str] = (),
    seed: int = 0,
    progress: OnProgress | None = None,
) -> FitResult:
    """Writes to `out` a boundary between the texts labelled within and those labelled beyond.

    Labels that are grades need `grade`, the last one within. Any others, such as topics or 0 and 1,
    need `beyond`, the labels that are beyond. With 95% confidence, the boundary keeps at most
    `max_leak` of texts like those beyond, unless the result says otherwise.
    """
    skip = () if transformer else ("transformer",)
    rules = Rules(grade, None, "default", skip, aoa, exclude_phrases, transformer or "auto")
    if not 0 < max_leak < 1:
        cause = f"--max-leak must be a share between 0 and 1, not {max_leak:g}"
        raise UnseenError(cause, fix="0.01 for 1%")
    with whole_file(path := Path(out).expanduser(), "a boundary", _is_boundary) as draft:
        texts = read_labelled(labelled, CorpusFields(as_tuple(text_fields)), label_field, beyond)
        examples = _split(texts, grade, seed)
        data, result = _fit(examples, rules, max_leak, path, progress or (lambda update: None))
        draft.write_bytes(data)
    return result


def _is_boundary(path: Path) -> bool:
    return zipfile.is_zipfile(path) and b"header.npy" in path.read_bytes()[:100]


def _fit(
    examples: list[Example], rules: Rules, max_leak: float, out: Path, progress: OnProgress
) -> tuple[bytes, FitResult]:
    phrases = read_phrases(rules.exclude_phrases)
    lexicon = english().with_ratings(read_ratings(rules.aoa)) if rules.aoa else english()
    held = [each for each in examples if each.fold == HELD_OUT]
    used = [each for each in examples if each.fold != HELD_OUT]
    progress(Progress("fitting"))
    level = _level(Training(_weighted(used), lexicon), rules)
    name = printable(out.stem)
    notice = f"Fitted on {len(used):,} labelled texts. It holds none of them."
    boundary = Boundary(name, (level,), rules.grade, phrases, notice, bool(rules.aoa))

    progress(Progress("setting the threshold"))
    applied = replace(rules, exclude_phrases=None, transformer="auto")
    stored = from_bytes(to_bytes(boundary), name)  # its weights are rounded
    data = to_bytes(with_threshold(Cascade(applied, stored), held, max_leak))
    cascade = Cascade(applied, from_bytes(data, name))
    verdicts = cascade.judge(TextBatch.of_texts([each.text for each in held]))
    kept, is_beyond = verdicts.kept, np.array([each.is_beyond for each in held])
    leaks = leak_bounds.leaks_of(list(compress(verdicts.scores, is_beyond)))
    data = to_bytes(replace(cascade.boundary, leaks=leaks))
    leak = leak_bounds.share_of(kept[is_beyond].sum(), is_beyond.sum())
    bound = leak_bounds.upper_bound(leak.hits, leak.count)
    notes = [ESTIMATES_NOTE] if level.vocabulary and not rules.aoa else []
    if bound > max_leak:
        needed = math.ceil(math.log1p(-leak_bounds.CONFIDENCE) / math.log1p(-max_leak))
        notes.append(
            f"Too few texts to show a leak under {max_leak:.2%}: that takes about "
            f"{3 * needed:,} labelled beyond. The threshold "
            "is set so that none of those held out is kept."
        )
    unused = {"vocabulary": level.vocabulary, "notation": level.notations}
    beyond = sum(each.is_beyond for each in used)
    return data, FitResult(
        out=name_of(out),
        fitted_within=len(used) - beyond,
        fitted_beyond=beyond,
        max_leak=max_leak,
        leak=leak,
        leak_bound=bound,
        is_bound_met=bound <= max_leak,
        retention=leak_bounds.share_of(kept[~is_beyond].sum(), (~is_beyond).sum()),
        stages=[stage for stage in cascade.stages() if unused.get(stage, True)],
        later_words=level.frequency.words[:20],
        notes=notes,
    )


def _split(texts: list[Labelled], grade: int | None, seed: int) -> list[Example]:
    """Each distinct text once. A group goes whole to one fold, or is held out."""
    groups: dict[str, list[tuple[str, bool]]] = {}
    for each in {(" ".join(t.text.split()), t.side(grade)): t for t in texts}.values():
        if (side := each.side(grade)) is None and not (each.grades and grade is not None):
            fix = "--grade N, the last grade within" if each.grades else NAME_THE_SIDES
            raise UnseenError(f"{each.place}: the label {each.label[:40]!r} names no side", fix=fix)
        if side:
            groups.setdefault(each.group or each.text, []).append((each.text, side == BEYOND))
    examples, turns = [], [0, 0]
    for key in sorted(groups, key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest()):
        turn = turns[groups[key][0][1]]
        turns[groups[key][0][1]] += 1
        fold = HELD_OUT if turn % 3 == 0 else (turn - turn // 3) % FOLDS
        examples += [Example(text, is_beyond, fold) for text, is_beyond in groups[key]]
    counts = [sum(any(b == side for _, b in own) for own in groups.values()) for side in (0, 1)]
    if min(counts) < FEWEST or len({(e.is_beyond, e.fold == HELD_OUT) for e in examples}) < 4:
        raise UnseenError(
            f"too few texts to fit: {counts[0]} within and {counts[1]} beyond",
            "repeated texts count once, and so do those of one group",
            fix=f"at least {FEWEST} of each; some hundreds do far better",
        )
    return examples


def _weighted(examples: list[Example]) -> list[Example]:
    """Both sides weigh the same, however many texts each has."""
    beyond = float(np.mean([each.is_beyond for each in examples]))
    weighted = []
    for each in examples:
        weight = 0.5 / (beyond if each.is_beyond else 1 - beyond)
        weighted.append(replace(each, weight=weight))
        own = sentences(each.text)
        for text in own[:: -(-len(own) // SENTENCES)] if len(own) > 1 else ():
            weighted.append(Example(text, each.is_beyond, each.fold, weight * LINE_WEIGHT, False))
    return weighted


def _level(training: Training, rules: Rules) -> Level:
    models, scores = training.linear()
    zeros = np.zeros(FORMS, np.float32)
    names: list[str] = [rules.transformer]
    if rules.transformer == "auto":
        names = [] if rules.skip else ["minilm", *["modernbert"] * has_gpu()]
    windows, heads = np.sort(np.argsort(np.abs(scores), kind="stable")[:HEAD_WINDOWS]), {}
    for name in names:
        embeddings = encoder(name)(training.text.excerpts(training.text.windows[windows]))
        heads[name] = Head(training.head(scores, windows, embeddings)[0], zeros)
    linear, notations = training.settled(models, zeros), _notations(training, rules.grade)
    return Level(training.vocabulary(), notations, training.frequency()[0], linear, heads)


def _notations(training: Training, grade: int | None) -> tuple[str, ...]:
    """Without a grade to go by: those that are common beyond the boundary, and rare within it."""
    if grade is not None:
        return notation.beyond_grade(grade)
    chosen, is_whole = [], training.is_whole
    for name in notation.NOTATIONS:
        found = np.zeros(len(is_whole))
        found[list(notation.find_notation(training.text, is_whole, (name,)))] = 1
        beyond, within = found[is_whole & training.is_beyond], found[is_whole & ~training.is_beyond]
        if beyond.sum() >= 3 and within.mean() <= min(STAGE_LOSS / 4, beyond.mean() / 10):
            chosen.append(name)
    return tuple(chosen)


def with_threshold(cascade: Cascade, held: list[Example], max_leak: float) -> Boundary:
    """Each text gets the lowest threshold at which it would be kept. The threshold is then an order
    statistic of those beyond the boundary, whose leak has an exact binomial bound."""
    (level,), text = cascade.levels, Text.of([each.text for each in held], cascade.lexicon)
    is_beyond, live = np.array([each.is_beyond for each in held]), np.ones(len(held), np.bool_)
    for name, checks in cascade.stages().items():
        if name not in ("classifier", "transformer"):
            apply(checks, text, live)
    windows = text.windows.of(live)
    features = Features.of(text, windows)
    scores, doubt = features.scores(level.linear), level.linear.doubts[features.forms]

    def threshold_of(by_window: Floats) -> float:
        needed = highest_by_document(by_window, windows.documents, len(held))
        return _threshold(np.where(live, needed, np.inf), is_beyond, max_leak)

    alone = threshold_of(scores)
    # A head moves a window's score by at most `doubt`, so farther windows cannot matter.
    near = np.flatnonzero(np.abs(scores - alone) <= doubt + level.linear.doubts.max() + _HAIR)
    with_heads = []
    for name, head in level.heads.items():
        embeddings = encoder(name)(text.excerpts(windows[near]))
        corrected = scores.copy()
        corrected[near] = head_scores(head, scores[near], embeddings, features.forms[near])
        with_heads.append(threshold_of(np.clip(corrected, scores - doubt, scores + doubt)))
    chosen = min(with_heads, default=alone)
    thresholds = np.full(FORMS, chosen, np.float32)
    part_threshold = max(level.linear.part_threshold, chosen + level.linear.doubts.max())
    linear = replace(level.linear, thresholds=thresholds, part_threshold=part_threshold)
    heads = {name: replace(head, thresholds=thresholds) for name, head in level.heads.items()}
    return replace(cascade.boundary, levels=(replace(level, linear=linear, heads=heads),))


def _threshold(needed: NDArray, is_beyond: NDArray[np.bool_], max_leak: float) -> float:
    beyond, within = np.sort(needed[is_beyond]), needed[~is_beyond & np.isfinite(needed)]
    loosest = beyond[max(leak_bounds.most_hits(len(beyond), max_leak), 0)] - _HAIR
    # Where the sides lie apart, a threshold past all of the texts within would gain nothing.
    return float(min(loosest, within.max(initial=0) + _HAIR))
