"""The rule that turns the tests' figures into a conclusion, and its record in the lab.

It was fixed on the lab's MMLU arms. `python -m perf.exposure` reports it on others, and writes
the record.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import orjson

from unseen.lab.detection.figures import KEYS, Key
from unseen.reporting.detection import name_of
from unseen.results.detection import Conclusion, Figure, Finding, Outcome, Tally
from unseen.results.records import from_json

RECORD = Path(__file__).with_name("record.json")
# An alarm takes a whole interval above its line. Lower lines would notice less exposure, and also
# models that were tuned on other problems of the kind, whose figures are in the manual.
LINES = {"codec": 0.60, "reworded": 0.25, "min-k++": 0.30}
# Of exchangeability. Published orders are seldom quite random, so 0.05 would be too lax.
ALARM_P, UNSURE_P = 0.001, 0.01
FEWEST = 20  # items or pairs, for a test to count
_ORDER = "Rows that follow from each other would also cause this. --reference can rule that out."

Figures = Mapping[Key, Figure | None]


def outcomes_of(
    own: Figures, reference: Figures | None = None, obstacles: Mapping[str, str] | None = None
) -> list[Outcome]:
    """`obstacles` says why a test, or all tests of a part, could not run."""
    outcomes = []
    for key in KEYS:
        figure, theirs = own.get(key), (reference or {}).get(key)
        finding, reason = _beside(key, figure, theirs)
        if finding == "not run":
            causes = filter(None, map((obstacles or {}).get, key))
            reason = next(causes, f"It needs {FEWEST} items or pairs of a length that it can use.")
        outcomes.append(Outcome(*key, finding, figure, theirs, reason, []))
    return outcomes


def _finding(key: Key, figure: Figure | None) -> Finding:
    if figure is None or figure.count < FEWEST:
        return "not run"
    if (p := figure.p_value) is not None:
        return "alarm" if p < ALARM_P else "unsure" if p < UNSURE_P else "quiet"
    line = LINES[key[0]]
    return "alarm" if figure.low >= line else "unsure" if figure.value >= line else "quiet"


def _beside(key: Key, figure: Figure | None, theirs: Figure | None) -> tuple[Finding, str]:
    finding, their_finding = _finding(key, figure), _finding(key, theirs)
    if not figure or not theirs or "not run" in (finding, their_finding):
        return finding, _ORDER if (key[0], finding) == ("exchangeability", "alarm") else ""
    is_above = figure.low > theirs.high
    if finding == "alarm" and not is_above:
        return "unsure", "The reference's figure is about as high, so the items may be the cause."
    # Any fine-tuning moves the figures of answers, so only those of documents are compared.
    if finding == "quiet" and is_above and key[1] != "answers":
        return "unsure", "The figure is under its line, but well above the reference's."
    return finding, ""


def conclude(outcomes: Sequence[Outcome], uses_context: bool = True) -> tuple[Conclusion, str]:
    by_key = {(each.test, each.part): each for each in outcomes}

    def counts(each: Outcome) -> bool:
        if each.test == "min-k++":  # a good model also expects easy questions, and right answers
            is_compared = _finding((each.test, each.part), each.reference) != "not run"
            return each.part == "questions" and is_compared
        # Context also upsets a model that was tuned on one short form, or that cannot use any.
        if each.test == "codec" and each.part == "answers":
            return by_key["min-k++", "answers"] in raised
        return each.test != "codec" or uses_context

    def named(found: Sequence[Outcome]) -> str:
        return "; ".join(map(name_of, found))

    raised = [each for each in outcomes if each.finding in ("alarm", "unsure")]
    if any(map(counts, alarms := [each for each in raised if each.finding == "alarm"])):
        said = "The model acts as if it was trained on these items, or on texts very like them"
        return "evidence of exposure", f"{said} ({named(alarms)})."
    if raised:
        said = "Some figures are high, but easy items or similar training data could explain that"
        return "cannot tell", f"{said} ({named(raised)})."
    if all(each.finding == "not run" for each in outcomes if each.test == "codec"):
        return "cannot tell", f"The tests need {FEWEST} items of a length that they can use."
    return "no evidence", (
        "That does not clear the model. The tests miss light exposure, and can miss rewordings."
    )


def with_record(outcomes: Sequence[Outcome]) -> tuple[list[Outcome], list[Tally]]:
    """Adds each test's alarms in the lab, and gives those of the conclusion."""
    record = from_json(dict[str, list[Tally]], orjson.loads(RECORD.read_bytes()))
    tests = [replace(each, lab=record.get(f"{each.test} {each.part}", [])) for each in outcomes]
    return tests, record["conclusion"]
