"""The explain job: what every stage makes of one text."""

from typing import Unpack

import numpy as np

from unseen.boundary.rules import RuleOptions, Rules
from unseen.boundary.stages.cascade import Cascade, apply
from unseen.boundary.stages.classifier import Features
from unseen.boundary.text.tokens import Text
from unseen.corpus.storage.encoding import without_surrogates
from unseen.results.boundary import Explanation, Finding

_PASSED = {
    "input": "English text",
    "phrases": "none of the excluded phrases",
    "notation": "no symbols from beyond the boundary",
    "frequency": "no later idea, and few words typical beyond the boundary",
    "audience": "nothing shows that it is meant for adults",
}


def explain(text: str, **rules: Unpack[RuleOptions]) -> Explanation:
    """Why a text is within the boundary or beyond it. The verdict is the one `filter` gives."""
    cascade = Cascade(Rules(**rules))
    read, findings = Text.of([without_surrogates(text)], cascade.lexicon), list[Finding]()
    for name, checks in cascade.stages().items():
        if name == "transformer" and not all(each.passed for each in findings):
            break  # it is dear, and could not change the verdict
        reason = apply(checks, read, np.ones(1, np.bool_)).get(0)
        findings.append(Finding(name, reason is None, reason or _why_passed(name, read, cascade)))
        if name == "input" and reason:
            break
    stage, reason = next(((f.stage, f.detail) for f in findings if not f.passed), (None, None))
    return Explanation(cascade.boundary.name, not stage, stage, reason, findings, cascade.notes)


def _why_passed(stage: str, text: Text, cascade: Cascade) -> str:
    if stage in _PASSED:
        return _PASSED[stage]
    if stage == "vocabulary":
        words = text.worst_words(text.documents, text.lexicon.ages, 0)[0]
        return f"few late words; the latest are: {words}" if words else "no words"
    linear, features = cascade.levels[0].linear, Features.of(text, text.windows)
    scores, bars = features.scores(linear), features.pick(linear.thresholds)
    worst = np.argmax(scores - bars)
    is_unsure = scores[worst] > bars[worst] - features.pick(linear.doubts)[worst]
    if stage == "transformer":
        is_asked = is_unsure or cascade.rules.preset == "paper"
        return f"{cascade.transformer} puts it within" if is_asked else "not needed"
    verdict = "unsure" if is_unsure and cascade.transformer else "reads as within the boundary"
    return f"{verdict} ({scores[worst] - bars[worst]:+.1f} from the limit)"
