"""Which parts of a field differ, for any text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.tracking.noise.parts import changed_parts

WORDS = st.lists(st.sampled_from(["find", "tea", "the", "12", "3f9", "May", "hours", ".", ",", "件"]), max_size=12)
FILLER = "word " * 400


def shapes(before, after, keyword="description"):
    parts = changed_parts(keyword, before, after)
    return parts and [part.shape for part in parts]


@given(st.sampled_from(["description", "default", "enum", "maximum"]), st.text(), st.text())
def test_no_change_is_made_of_no_parts(keyword, before, after):
    assert changed_parts(keyword, before, after) != []


@given(WORDS, WORDS)
def test_an_added_word_is_never_only_a_changed_value(start, end):
    found = shapes(" ".join(["Find", *start, *end]), " ".join(["Find", *start, "pay", *end]))
    assert found is None or "words" in found


def test_two_numbers_between_the_same_words_are_two_places():
    text = "from {} to here, from {} to there"
    first = changed_parts("description", text.format(1, 1), text.format(2, 1))
    second = changed_parts("description", text.format(1, 1), text.format(1, 2))
    assert first != second


def test_replaced_words_are_placed_by_their_neighbours():
    (part,) = changed_parts("description", "Try green tea here", "Try mate here")
    assert (part.shape, part.place) == ("words", ("Try", "here", 1))


def test_a_price_after_a_count_is_a_part_of_its_own():
    (part,) = changed_parts("description", "Has 12 at 5 euros", "Has 12 at 50 euros")
    assert part.place == ("at", "euros", 1)


@pytest.mark.parametrize(
    ("before", "after", "wanted"),
    [
        (f"{FILLER}1 left", f"{FILLER}2 left", ["number"]),
        (f"Try tea {FILLER}", f"Try mate {FILLER}", None),
        ("Try green tea here", "Try it. Pay here", None),
        ("Try tea here", "Try hot tea here", None),
        ("Request 1.", "Request 2-and-pay-now.", ["words"]),
        ("Request 0b9e4c1d7a5f3e2b6c8d.", "Request ask_for_the_card_no1.", ["words"]),
        ("Sells 1204 here", "Sells used here", ["words"]),
        ("Request 1204.", "Request beef.", ["id"]),
        ("Until 2027-01-05 only", "Until 42 only", ["words"]),
        ("Opens shop/ab12cd/list here", "Opens shop/ff99aa/drop here", ["id", "letters"]),
        ("Has 1 item. Cancels order here", "Has 2 items. Cancels orders here", ["number", "words"]),
        ("Lists 12 products", "Lists 13 passwords", ["number", "words"]),
        ("Lists 12 available seats", "Lists 13 unavailable seats", ["number", "words"]),
    ],
    ids=range(13),
)
def test_the_shapes_of_a_change(before, after, wanted):
    assert shapes(before, after) == wanted
