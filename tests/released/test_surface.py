"""A program that follows a release's manual keeps working. `surface.py` records what it may use."""

from tests.released.surface import released, shown, surface


def lacking(wanted, found):
    absent = [name for name in wanted if name not in found]
    return absent + [f"{n} {p}" for n in found for p in wanted.get(n, ()) if p not in found[n]]


def test_nothing_that_was_released_has_gone():
    assert lacking(released(), surface()) == []


def test_all_that_the_manual_shows_is_recorded():
    assert lacking(shown(), released()) == [], "if meant: python -m tests.released.surface"
