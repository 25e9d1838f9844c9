"""The rule of `lab detect`."""

import pytest

from unseen.lab.detection.conclusion import conclude, outcomes_of
from unseen.results.detection import Figure
from unseen.results.intervals import wilson

EXPOSED, NONE, UNSURE = "evidence of exposure", "no evidence", "cannot tell"


def figures(count=100, **percents):
    """Quiet ones, but for those given, such as `cod_answers`."""
    found = {}
    for test in ("codec", "reworded", "min-k++"):
        for part in ("questions", "answers"):
            if (percent := percents.get(f"{test[:3]}_{part}", 10)) is not None:
                interval = wilson(percent * count // 100, count)
                found[test, part] = Figure(count, percent / 100, *interval)
    return found | {("exchangeability", "items"): Figure(count, 0, -1, 1, percents.get("p", 0.5))}


@pytest.mark.parametrize(
    ("own", "reference", "conclusion"),
    [
        (figures(), None, NONE),
        (figures(cod_questions=90), None, EXPOSED),
        (figures(cod_questions=64), None, UNSURE),
        (figures(10, cod_questions=100), None, UNSURE),
        (figures(10), None, UNSURE),
        (figures(p=1e-4), None, EXPOSED),
        (figures(p=0.005), None, UNSURE),
        (figures(rew_answers=60), None, EXPOSED),
        (figures(cod_answers=90, min_answers=90), None, EXPOSED),
        (figures(cod_answers=90, min_answers=None), None, UNSURE),  # a server
        (figures(cod_answers=90), None, UNSURE),
        (figures(min_answers=90), figures(), UNSURE),
        (figures(min_questions=90), None, UNSURE),
        (figures(min_questions=90), figures(), EXPOSED),
        (figures(cod_questions=90), figures(cod_questions=85), UNSURE),
        (figures(cod_questions=100), figures(cod_questions=70), EXPOSED),
        (figures(cod_questions=70), figures(cod_questions=59), UNSURE),
        (figures(min_questions=90), figures(5), UNSURE),
        (figures(p=1e-4), figures(p=1e-4), UNSURE),
        (figures(p=1e-4), figures(p=0.011), UNSURE),
        (figures(cod_questions=50), figures(), UNSURE),
        (figures(cod_answers=50), figures(), NONE),
    ],
)
def test_the_rule(own, reference, conclusion):
    found, reason = conclude(outcomes_of(own, reference))
    assert found == conclusion and "clean" not in reason


def test_codec_alone_does_not_count_for_a_model_that_cannot_use_context():
    assert conclude(outcomes_of(figures(cod_questions=90)), uses_context=False)[0] == UNSURE
    from_a_template = outcomes_of(figures(cod_questions=90, min_questions=90))
    assert conclude(from_a_template, uses_context=False)[0] == UNSURE
    by_heart = outcomes_of(figures(cod_answers=90, min_answers=90))
    assert conclude(by_heart, uses_context=False)[0] == EXPOSED
