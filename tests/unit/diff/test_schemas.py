"""Schemas are compared by their meaning."""

import pytest

from auditor.diff.schemas import output_differences, schema_differences
from tests.unit.diff.schemas import INTEGER, STRING, obj, worst


def tagged(kind, **properties):
    return obj(["kind"], kind={"const": kind}, **properties)


NARROWED = [
    (STRING, STRING | {"enum": ["a"]}),
    ({"enum": ["a", "b"]}, {"const": "a"}),
    ({"type": "number"}, INTEGER),
    ({"type": ["string", "null"]}, STRING),
    ({"type": "boolean"}, {"const": True}),
    ({"anyOf": [STRING, INTEGER]}, {"anyOf": [STRING]}),
    (INTEGER | {"maximum": 50}, INTEGER | {"exclusiveMaximum": 50}),
    (INTEGER | {"multipleOf": 2}, INTEGER | {"multipleOf": 4}),
    ({"type": "number", "minimum": 1}, {"type": "number", "exclusiveMinimum": 1}),
    (
        {"type": "object", "additionalProperties": {"type": "number"}},
        {"type": "object", "additionalProperties": INTEGER},
    ),
    ({"type": "array", "prefixItems": [{}]}, {"type": "array", "prefixItems": [STRING]}),
    (STRING, STRING | {"minLength": 1}),
    (STRING, STRING | {"pattern": "^a"}),
    (STRING, STRING | {"format": "email"}),
    ({"type": "array"}, {"type": "array", "items": STRING}),
    ({"type": "array"}, {"type": "array", "uniqueItems": True}),
    (obj(a=STRING), obj(["a"], a=STRING)),
    (obj(a=STRING, b=STRING), obj(a=STRING)),
    (obj(), obj() | {"additionalProperties": False}),
    (
        {"oneOf": [tagged("a", n=INTEGER), tagged("b")]},
        {"oneOf": [tagged("b"), tagged("a", n=INTEGER | {"minimum": 1})]},
    ),
    (
        {"oneOf": [{"const": "a", "title": "A"}, {"const": "b", "title": "B"}]},
        {"oneOf": [{"const": "a", "title": "A"}]},
    ),
]
PLACES = {
    "top": lambda schema: obj(p=schema),
    "deep": lambda schema: obj(a=obj(b={"type": "array", "items": {"anyOf": [obj(p=schema), {"type": "null"}]}})),
    "reference": lambda schema: obj(p={"$ref": "#/$defs/a~1b"}, again={"$ref": "#"}) | {"$defs": {"a/b": schema}},
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("wide", "narrow"), NARROWED)
def test_narrowing_breaks_and_widening_is_info(place, wide, narrow):
    old, new = PLACES[place](wide), PLACES[place](narrow)
    assert worst(old, new) == "breaking"
    assert worst(new, old) == "info"


@pytest.mark.parametrize(("wide", "narrow"), [pair for pair in NARROWED if pair[0] != obj(a=STRING, b=STRING)])
def test_in_an_output_widening_breaks_and_narrowing_is_info(wide, narrow):
    assert worst(narrow, wide, output_differences) == "breaking"
    assert worst(wide, narrow, output_differences) == "info"


def test_an_output_may_gain_a_property_and_may_not_lose_one():
    assert worst(obj(a=STRING), obj(["b"], a=STRING, b=STRING), output_differences) == "info"
    assert worst(obj(a=STRING, b=STRING), obj(a=STRING), output_differences) == "breaking"


def test_a_difference_in_an_output_says_so():
    (found,) = output_differences(obj(state={"enum": ["paid"]}), obj(state={"enum": ["paid", "void"]}))
    assert found.summary == 'outputSchema.state now returns "void"'


@pytest.mark.parametrize("compare", [schema_differences, output_differences])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (STRING, INTEGER),
        (STRING | {"pattern": "a"}, STRING | {"pattern": "b"}),
        (INTEGER | {"multipleOf": 2}, INTEGER | {"multipleOf": 3}),
    ],
)
def test_a_change_that_is_neither_narrower_nor_wider_breaks(compare, old, new):
    assert worst(obj(p=old), obj(p=new), compare) == "breaking"


@pytest.mark.parametrize("keyword", ["multipleOf", "minimum", "maximum", "exclusiveMaximum"])
@pytest.mark.parametrize("value", [True, "2", None, float("inf")])
def test_a_number_of_the_wrong_type_is_reported(keyword, value):
    found = schema_differences(obj(p={"type": "number", keyword: 2}), obj(p={"type": "number", keyword: value}))
    assert found
    assert "breaking" not in [each.impact for each in found]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"const": "a"}, STRING | {"enum": ["a"]}),
        ({"enum": [1, "a"]}, {"oneOf": [{"const": "a"}, {"const": 1.0}]}),
        ({"type": ["string", "null"], "description": "x"}, {"anyOf": [{"type": "null"}, STRING], "description": "x"}),
        ({"type": "boolean"}, {"enum": [False, True]}),
        (INTEGER | {"minimum": 1}, INTEGER | {"exclusiveMinimum": 0}),
        (STRING, STRING | {"minLength": 0, "$comment": "x"}),
        (
            obj(["a"], a=STRING, b=STRING),
            {"allOf": [obj(b=STRING), obj(["a"], a=STRING)], "additionalProperties": True},
        ),
        ({"type": "array", "items": [STRING]}, {"type": "array", "prefixItems": [STRING]}),
        ({"not": {"enum": [1, 2]}}, {"not": {"enum": [2, 1]}}),
    ],
)
def test_another_spelling_is_no_change(old, new):
    assert schema_differences(obj(p=old), obj(p=new)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"description": "a"}, {"description": "b"}),
        ({"default": 1}, {"default": True}),
        ({}, {"x-vendor": 1}),
        ({"not": STRING}, {"not": INTEGER}),
        ({"$ref": "https://a.test/1"}, {"$ref": "https://a.test/2"}),
        (
            {"oneOf": [INTEGER | {"maximum": 1}, INTEGER | {"minimum": 5}]},
            {"oneOf": [INTEGER | {"maximum": 9}, INTEGER | {"minimum": 5}]},
        ),
    ],
)
def test_words_and_what_we_do_not_understand_are_for_review(old, new):
    assert worst(obj(p=old), obj(p=new)) == "review"


def test_a_change_behind_an_unknown_keyword_is_not_silence():
    old, new = (obj(p={"not": {"$ref": "#/$defs/x"}}) | {"$defs": {"x": each}} for each in (STRING, INTEGER))
    assert worst(old, new) == "review"


def test_a_bomb_of_references_is_compared_without_unfolding_it():
    levels = {f"l{n}": obj(a={"$ref": f"#/$defs/l{n + 1}"}, b={"$ref": f"#/$defs/l{n + 1}"}) for n in range(60)}
    old, new = ({"$ref": "#/$defs/l0", "$defs": levels | {"l60": last}} for last in (STRING, INTEGER))
    assert worst(old, new) == "breaking"


def test_a_difference_names_its_place():
    (found,) = schema_differences(*(PLACES["deep"]({"enum": values}) for values in (["a", "b"], ["a"])))
    assert found.path == "a.b[].p"
    assert found.keyword == "enum"
    assert found.summary == 'a.b[].p no longer accepts "b"'


@pytest.mark.parametrize(
    ("old", "new", "keyword"),
    [
        ({"enum": ["a"]}, {"enum": ["b"]}, "enum"),
        ({"anyOf": [{"const": "a"}, STRING | {"minLength": 5}]}, STRING | {"minLength": 5}, "enum"),
        ({"type": ["string", "null"]}, STRING, "type"),
    ],
)
def test_a_lost_value_is_a_change_of_enum_unless_its_type_went(old, new, keyword):
    assert {each.keyword for each in schema_differences(obj(p=old), obj(p=new))} == {keyword}


def test_a_pattern_that_is_dropped_beside_an_enum_is_wider():
    assert worst(obj(p={"enum": ["a", "b"], "pattern": "a"}), obj(p={"enum": ["a", "b"]})) == "info"


def test_an_unknown_type_is_for_review():
    assert worst(obj(p={"type": "text"}), obj(p={"type": "words"})) == "review"


def test_a_change_beside_a_reference_in_an_unknown_keyword_is_for_review():
    old, new = (obj(p={"not": {"$ref": "#/$defs/x", "minLength": n}}) | {"$defs": {"x": STRING}} for n in (1, 2))
    assert worst(old, new) == "review"


def test_every_integer_is_a_multiple_of_one():
    assert worst(obj(p=INTEGER), obj(p=INTEGER | {"multipleOf": 1})) is None


def test_a_required_name_needs_no_declaration():
    assert worst(obj(["a"]), obj()) == "info"


def test_a_reference_to_itself_is_compared():
    loop = {"$defs": {"x": {"allOf": [{"$ref": "#/$defs/x"}]}}}
    assert worst(obj(p={"$ref": "#/$defs/x"}) | loop, obj(p={"$ref": "#/$defs/x"}, q=STRING) | loop) == "info"


def test_widening_one_of_two_objects_that_may_overlap_is_for_review():
    old, new = (obj(p={"oneOf": [obj(n=INTEGER | {"maximum": n}), obj(m=STRING)]}) for n in (1, 9))
    assert worst(old, new) == "review"


def test_a_name_that_stays_required_and_undeclared_is_not_new():
    assert [each.path for each in schema_differences(obj(["a"]), obj(["a"], b=STRING))] == ["b"]
