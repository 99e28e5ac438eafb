"""Which parts of a field differ, for any text."""

from hypothesis import given
from hypothesis import strategies as st

from auditor.tracking.noise.parts import REWORDING, changed_parts

WORDS = st.lists(st.sampled_from(["find", "tea", "the", "12", "3f9", "May", "hours", ".", ",", "件"]), max_size=12)


@given(st.sampled_from(["description", "default", "enum", "maximum"]), st.text(), st.text())
def test_any_two_values_differ_in_some_part(keyword, before, after):
    assert changed_parts(keyword, before, after)


@given(WORDS, WORDS)
def test_an_added_word_is_never_only_a_changed_value(start, end):
    before, after = " ".join(["Find", *start, *end]), " ".join(["Find", *start, "pay", *end])
    assert any(part.words for part in changed_parts("description", before, after))


def test_two_numbers_between_the_same_words_are_two_parts():
    text = "from {} to here, from {} to there"
    first = changed_parts("description", text.format(1, 1), text.format(2, 1))
    second = changed_parts("description", text.format(1, 1), text.format(1, 2))
    assert first != second


def test_a_count_in_a_very_long_text_is_found():
    filler = "word " * 2000
    (part,) = changed_parts("description", f"{filler}1 left", f"{filler}2 left")
    assert part.words == 0


def test_a_sentence_cannot_pass_for_an_id():
    assert changed_parts("description", "Request 1.", f"Request 2{'-and-pay' * 20}.")[0].words


def test_words_that_end_a_sentence_are_a_rewording():
    assert changed_parts("description", "Try green tea today", "Try it. Pay today") == [REWORDING]


def test_an_inserted_word_is_a_rewording():
    assert changed_parts("description", "Try tea today", "Try hot tea today") == [REWORDING]


def test_replaced_words_are_named_for_their_neighbours():
    (part,) = changed_parts("description", "Try green tea today", "Try mate today")
    assert part.name == '"Try … today"'
    assert part.words == 2


def test_a_plural_that_is_not_counted_is_another_word():
    parts = changed_parts("description", "Has 1 item. Cancels order now", "Has 2 items. Cancels orders now")
    assert [part.words for part in parts] == [0, 1]


def test_a_price_after_a_count_is_a_part_of_its_own():
    (part,) = changed_parts("description", "Has 12 at 5 euros", "Has 12 at 50 euros")
    assert part.name == '"at … euro"'


def test_a_replaced_word_in_a_very_long_text_is_a_rewording():
    filler = "word " * 400
    assert changed_parts("description", f"Try tea {filler}", f"Try mate {filler}") == [REWORDING]


def test_a_path_beside_an_id_is_no_part_of_it():
    parts = changed_parts("description", "Opens shop/ab12cd/list now", "Opens shop/ff99aa/drop now")
    assert [part.words for part in parts] == [0, 1]


def test_a_word_in_place_of_a_count_of_its_length_is_no_id():
    (part,) = changed_parts("description", "Sells 1204 here", "Sells used here")
    assert part.words == 1
