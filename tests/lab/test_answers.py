import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unseen import ItemFields
from unseen.items.item import Item
from unseen.lab.answers import is_right
from unseen.lab.inputs import read_items
from unseen.lab.intervals import over_items, over_seeds, pass_at, rank_correlation
from unseen.lab.probes.scoring_methods import passes


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("3 + 4 = 7", "It is 7.", "7 + 1 = 8"),
        ("-3 - 4 = -7", "-3 - 4 = -7", "14-7"),
        ("4 * 2 = <<4*2=8>>8 hours.\n#### 1,200", "So $1200.00", "12,000"),
        ("38 (flowers)", "The answer is 38, as 34 + 4 shows", "The answer is 34, not 38"),
        ("38", "Answer: 34 + 4 = 38", "380"),
        ("2.70000000000000", "2.7 miles a gallon", "2.71"),
        ("57/2", r"\boxed{28.5}", "57"),
        ("1/2", r"\frac{1}{2}", "1/0"),
        ("2:3", "The ratio is 2:3", "3:2"),
        ("[(1, 48), (2, 24), (3, 16), (4, 12), (6, 8)]", "1x48, 2x24, 3x16, 4x12, 6x8", "8"),
        ("<", "12 < 13 so the answer is <", ">"),
        ("The Nile", "It is the nile.", "Nileus"),
        ("No", "No, it cannot.", "Not sure"),
        ("Purple", "It is purple, which has more parts.", "Blue, not purple"),
        ("18", "The answer is 18. Check: 18 - 2 = 16.", "The answer is 20, not 9 * 2 = 18"),
        ("18", "**Answer:**\n18", "#### Step 18: money\nShe makes $20."),
        ("18", "So the answer is:\n\\[\n18\n\\]", r"\boxed{18\pi}"),
        ("18", "Answer: after 3 eggs, she makes $18.", "Answer: after 18 eggs, she makes $3."),
        ("70000", r"\boxed{70{,}000}", r"\boxed{70} thousand"),
        ("42 / 6 = 7", "42 / 6 = 7", "42 / 6 ="),
        ("4", "Answer: 4 * 1 = 4", "Answer: 4 * 2 ="),
        ("5/2", "The answer is 2 1/2", "The answer is 5 / 3"),
        ("295 / 126", r"\boxed{2\frac{43}{126}}", "126"),
        ("-(1/3)", r"\frac{-1}{3}", "1/3"),
        ("{b: 3, m: 5}", "The answer is m = 5, b = 3", "m = 3, b = 5"),
        ("[(1, 100), (2, 50)]", "(2,50), (1,100)", "(1, 100)"),
        (">", "The answer is: 10/9 > 5/6", "<br>"),
        ("=", "1/2 = 3/6", "<, >, or ="),
        ("H2O", "It is H2O.", "CO2"),
        ("Apollo 11", "It was Apollo 11.", "Gemini 11"),
        ("3:30 p.m.", "The answer is 3:30 p.m. that day", "3:30 a.m."),
        (r"so \boxed{2\pi}", r"It is 2\pi", r"\boxed{2}"),
    ],
)
def test_an_answer_is_found_however_it_is_written(answer, right, wrong):
    item = Item("x", "?", answer=answer)
    assert is_right(right, item) and is_right(answer, item)
    assert not is_right(wrong, item) and not is_right("", item)


def test_a_written_choice_is_its_letter_or_its_text():
    item = Item("x", "?", choices=("a cat", "a dog"), answer="a dog", answer_index=1)
    assert all(is_right(reply, item) for reply in (" B", "The answer is (B).", "A dog."))
    assert not any(is_right(reply, item) for reply in ("A", "A. a cat", "Both"))
    wordy = (
        "B\n\nIt barks.",
        "The answer is B because",
        "The correct option is B.",
        "<think>The answer is A? No.</think>\nB",
        "It is B.",
        "It barks.\n\n**B**",
        r"\boxed{\text{B}}",
    )
    assert all(is_right(reply, item) for reply in wordy)


@pytest.mark.parametrize(
    "choices", [("-1", "1"), ("2 + x", "2 - x"), ("B. cereus", "E. coli"), ("Aa", "AA")]
)
def test_choices_that_look_alike_are_told_apart(choices):
    item = Item("x", "?", choices=choices, answer=choices[0], answer_index=0)
    assert [is_right(each, item) for each in choices] == [True, False]


@pytest.mark.slow
def test_real_references_are_right_as_replies_and_others_seldom_are(shared_data):
    for name in ("graded/mathcamps", "graded/asdiv", "benchmarks/gsm8k"):
        items = read_items(shared_data / f"{name}.jsonl.gz", ItemFields()).items
        assert [item.id for item in items if not is_right(item.answer, item)] == []
        others = zip(items, items[len(items) // 2 :], strict=False)
        assert np.mean([is_right(other.answer, item) for item, other in others]) < 0.05


PIECES = [*"0123456789,./-$=<>:{}[]() aA\n", "####", r"\boxed", r"\frac", "answer is"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)


@given(TEXTS, TEXTS)
def test_any_reply_gets_a_verdict(reply, answer):
    assert is_right(reply, Item("x", "?", answer=answer)) in (True, False)


def test_a_program_is_marked_by_running_its_tests():
    stub = Item("x", 'def twice(n):\n    """Doubles."""\n', tests="assert twice(2) == 4")
    assert passes("    return 2 * n", stub)
    assert passes("Here:\n```python\ndef twice(n):\n    return n + n\n```\nDone.", stub)
    assert not passes("    return n", stub)
    for more in ("That is all.", "def thrice(n):\n    return (n +", "print(thrice(2))", "Done"):
        assert passes(f"    return 2 * n\n\n{more}", stub)
    assert passes(" def twice(n): return 2 * n", Item("x", "Double it.", tests=stub.tests))


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.integers(1, 8))
def test_pass_at_k_is_the_mean_over_all_draws_of_k(samples, k):
    k = min(k, len(samples))
    expected = np.mean([any(draw) for draw in combinations(samples, k)])
    assert pass_at(k, len(samples), sum(samples)) == pytest.approx(expected)


@pytest.mark.parametrize(("count", "t"), [(3, 4.3027), (7, 2.4469), (31, 2.0423)])
def test_intervals_over_seeds_are_students(count, t):
    values = list(range(count))
    mean, _, high = over_seeds(values)
    assert high - mean == pytest.approx(t * np.std(values, ddof=1) / math.sqrt(count), rel=1e-3)
    assert over_seeds([0.5]) == (0.5, None, None)


def test_bits_per_byte_weighs_texts_by_their_bytes():
    value, low, high = over_items([10, 300, 50], [10, 100, 40])
    assert value == pytest.approx(360 / 150) and 1 <= low < value < high <= 3


def test_rank_correlation_shares_ranks_between_ties():
    assert rank_correlation([1, 2, 2, 9], [1, 2, 3, 4])[0] == pytest.approx(math.sqrt(0.9))
    assert rank_correlation([1, 1, 1, 1], [1, 2, 3, 4]) is None
