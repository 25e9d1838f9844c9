import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unseen.items.item import Item
from unseen.lab.answers import is_right, passes
from unseen.lab.intervals import over_items, over_seeds, pass_at, rank_correlation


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


@given(st.text("0123456789,./-$= aA\n#"), st.text("0123456789,./-$= aA\n#"))
def test_any_reply_gets_a_verdict(reply, answer):
    assert is_right(reply, Item("x", "?", answer=answer)) in (True, False)


def test_a_program_is_marked_by_running_its_tests():
    stub = Item("x", 'def twice(n):\n    """Doubles."""\n', tests="assert twice(2) == 4")
    assert passes("    return 2 * n", stub)
    assert passes("Here:\n```python\ndef twice(n):\n    return n + n\n```\nDone.", stub)
    assert not passes("    return n", stub)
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
