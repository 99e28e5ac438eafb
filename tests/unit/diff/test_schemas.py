"""Schemas are compared by their meaning."""

import pytest

from auditor.diff.schemas import output_differences, schema_differences
from tests.unit.diff.schemas import INTEGER, STRING, obj, worst


def tagged(kind, **properties):
    return obj(["kind"], kind={"const": kind}, **properties)


def optional_or_null(schema):
    return {"anyOf": [{"anyOf": [{"not": {}}, schema]}, {"type": "null"}]}


def when_gift(**then):
    return PAIR | {"if": obj(["id"], id={"const": "gift"}), "then": then}


PAIR = obj(id=STRING, sku=STRING)
MAP = {"type": "object", "additionalProperties": INTEGER}
LIST = {"type": "array", "items": STRING}
NARROWED = [
    (optional_or_null(STRING), STRING),
    (STRING | {"nullable": True}, STRING),
    (MAP, MAP | {"propertyNames": {"maxLength": 3}}),
    (MAP | {"propertyNames": {"enum": ["a", "b"]}}, MAP | {"propertyNames": {"enum": ["a"]}}),
    (PAIR, PAIR | {"dependentRequired": {"id": ["sku"]}}),
    (PAIR, PAIR | {"dependencies": {"id": ["sku"]}}),
    (PAIR, PAIR | {"dependentSchemas": {"id": {"maxProperties": 1}}}),
    (PAIR, when_gift(required=["sku"])),
    (when_gift(required=["sku"]), when_gift(required=["sku"], properties={"sku": {"minLength": 2}})),
    (PAIR, PAIR | {"if": obj(["id"]), "else": obj(["sku"])}),
    (PAIR, PAIR | {"unevaluatedProperties": False}),
    (when_gift(required=["sku"]), when_gift(required=["sku"]) | {"unevaluatedProperties": False}),
    (PAIR, PAIR | {"anyOf": [{"required": ["id"]}, {"required": ["sku"]}]}),
    (PAIR | {"anyOf": [{"required": ["id"]}, {"required": ["sku"]}]}, PAIR | {"required": ["id"]}),
    (obj(), obj() | {"patternProperties": {"^x-": STRING}}),
    (STRING | {"pattern": "a"}, STRING | {"pattern": "a", "allOf": [{"pattern": "b"}]}),
    (STRING, STRING | {"not": {"const": "a"}}),
    (STRING | {"not": {"enum": ["a"]}}, STRING | {"not": {"enum": ["a", "b"]}}),
    (LIST, LIST | {"contains": {"const": "a"}}),
    (LIST, {"type": "array", "prefixItems": [STRING, STRING]}),
    (LIST, {"type": "array", "items": [STRING, STRING], "minItems": 2, "maxItems": 2}),
    (INTEGER | {"format": "int64"}, INTEGER | {"format": "int32"}),
    (STRING | {"format": "iri-reference"}, STRING | {"format": "uri"}),
    (INTEGER | {"minimum": 1, "maximum": 4}, {"enum": [1, 2, 3]}),
    (INTEGER | {"minimum": 1}, INTEGER | {"minimum": 1, "maximum": 0}),
    ({"oneOf": [tagged("a"), tagged("b"), tagged("c")]}, obj(["kind"], kind={"enum": ["a", "b"]})),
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
        (STRING | {"format": "date"}, STRING | {"format": "email"}),
        (optional_or_null(STRING), optional_or_null(INTEGER)),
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
        (INTEGER, INTEGER | {"minimum": -(2**53) + 1, "maximum": 2**53 - 1}),
        (INTEGER, {"type": "number", "multipleOf": 1}),
        (INTEGER | {"minimum": 1, "maximum": 3}, {"enum": [1, 2, 3]}),
        (obj(["kind"], kind={"enum": ["a", "b"]}), {"oneOf": [tagged("a"), tagged("b")]}),
        (
            obj(["kind"], kind={"enum": ["a", "b"]}),
            obj(["kind"]) | {"oneOf": [{"properties": {"kind": {"const": kind}}} for kind in "ab"]},
        ),
        (STRING | {"nullable": True}, optional_or_null(STRING)),
        (optional_or_null(STRING | {"description": "x"}), optional_or_null(STRING) | {"description": "x"}),
        (PAIR | {"additionalProperties": False}, {"allOf": [PAIR], "unevaluatedProperties": False}),
        (MAP, MAP | {"propertyNames": STRING}),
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
        (STRING | {"not": {"const": "a"}}, STRING | {"not": {"const": "b"}}),
        ({"enum": ["a", "b"]}, STRING | {"pattern": "^[a-z]$"}),
        (STRING | {"pattern": "^(a|b)$"}, {"enum": ["a", "b"]}),
        (STRING | {"pattern": "^[A-Z]{3}$"}, STRING | {"pattern": "^[A-Z]{2,3}$"}),
        (STRING | {"pattern": "^(?!a)"}, STRING | {"pattern": "^(?!b)"}),
        (STRING | {"format": "sku"}, STRING | {"format": "ean"}),
        ({"$ref": "https://a.test/1"}, {"$ref": "https://a.test/2"}),
        (
            {"oneOf": [INTEGER | {"maximum": 1}, INTEGER | {"minimum": 5}]},
            {"oneOf": [INTEGER | {"maximum": 9}, INTEGER | {"minimum": 5}]},
        ),
    ],
)
def test_words_and_what_we_do_not_understand_are_for_review(old, new):
    assert worst(obj(p=old), obj(p=new)) == "review"


def test_a_change_behind_a_condition_is_found():
    old, new = (obj(p={"not": {"$ref": "#/$defs/x"}}) | {"$defs": {"x": each}} for each in (STRING, INTEGER))
    assert worst(old, new) == "breaking"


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


@pytest.mark.parametrize("old", [{"enum": ["SKU-1234"]}, STRING | {"pattern": r"^(SKU|ID)-\d{4,6}$"}])
def test_a_new_pattern_that_refuses_a_known_value_breaks(old):
    assert worst(obj(p=old), obj(p=STRING | {"pattern": r"^(SKU|ID)-\d{6}$"})) == "breaking"


def test_an_unknown_type_is_for_review():
    assert worst(obj(p={"type": "text"}), obj(p={"type": "words"})) == "review"


def test_excluding_fewer_values_is_wider():
    old, new = (obj(p={"not": {"$ref": "#/$defs/x", "minLength": n}}) | {"$defs": {"x": STRING}} for n in (1, 2))
    assert worst(old, new) == "info"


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


def summaries(old, new):
    return [each.summary for each in schema_differences(obj(p=old), obj(p=new))]


def test_a_dropped_member_is_named_by_its_tag():
    card, iban = tagged("card", number=STRING), tagged("iban", iban=STRING)
    assert summaries({"oneOf": [card, iban]}, card) == ['p.kind no longer accepts "iban"']


def test_a_dropped_member_without_a_tag_is_named_by_what_it_requires():
    by_id, by_sku = obj(["id"], id=STRING), obj(["sku"], sku=STRING)
    assert summaries({"anyOf": [by_id, by_sku]}, by_id) == ["p no longer accepts an object with sku"]


def test_a_change_in_one_member_says_in_which():
    old, new = ({"oneOf": [tagged("a", n=schema), tagged("b", n=STRING)]} for schema in (STRING, INTEGER))
    assert summaries(old, new) == ['p.n changed its type from string to integer, when kind is "a"']


def test_a_range_that_no_value_fits_says_so():
    old, new = (INTEGER | {"minimum": 1, "maximum": most} for most in (5, 0))
    assert summaries(old, new) == ["p no longer accepts any value: none fits its schema"]


def test_a_condition_on_a_new_parameter_hurts_no_caller():
    new = obj(id=STRING, gift=STRING) | {"dependentRequired": {"gift": ["id"]}}
    assert worst(obj(id=STRING), new) == "info"


def test_a_union_that_refers_to_itself_is_compared_at_any_depth():
    def filters(value):
        negation = obj(["kind", "of"], kind={"const": "not"}, of={"$ref": "#/$defs/filter"})
        return obj(p={"$ref": "#/$defs/filter"}) | {"$defs": {"filter": {"oneOf": [negation, tagged("is", to=value)]}}}

    assert worst(filters(STRING), filters(STRING | {"minLength": 1})) == "breaking"
    assert worst(filters(STRING | {"minLength": 1}), filters(STRING)) == "info"


def test_thousands_of_options_are_compared():
    old, new = ({"oneOf": [{"const": n, "title": f"No. {n}"} for n in range(size)]} for size in (5000, 4999))
    assert summaries(old, new) == ["p no longer accepts 4999"]


def test_unions_that_multiply_leave_the_other_parameters_comparable():
    many = {"allOf": [{"anyOf": [{"required": [f"a{n}"]}, {"required": [f"b{n}"]}]} for n in range(30)]}
    assert worst(obj(p=STRING) | many, obj(p=INTEGER) | many) == "breaking"
