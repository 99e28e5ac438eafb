"""Checking a call's input and result against a schema that the site wrote."""

import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from auditor.collect.journeys.outputs import first_absent, schema_fault
from auditor.schema.parameters import parameters
from auditor.schema.sample_input import sample_input
from auditor.schema.validation import contract_faults, input_fault, output_fault

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
SEARCH = {
    "type": "object",
    "properties": {
        "query": TEXT,
        "limit": NUMBER | {"maximum": 50},
        "sort": {"$ref": "#/$defs/sort"},
        "filters": {"type": "array", "items": {"properties": {"origin": TEXT}}},
    },
    "required": ["query"],
    "$defs": {"sort": {"enum": ["name", "price"]}},
}
COUNT = {"type": "object", "properties": {"count": NUMBER}, "required": ["count"]}
KEYWORDS = st.sampled_from([*Draft202012Validator.VALIDATORS, "$schema", "$id", "default", "examples", "a"])
JSON = st.recursive(
    st.sampled_from([None, True, 0, 1.5, "", "a", "#", "string", "object"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=3),
    max_leaves=12,
)
OBJECTS = st.dictionaries(KEYWORDS, JSON, max_size=4)


def content(text):
    return {"content": [{"type": "text", "text": text}]}


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ({"query": "tea", "sort": "name"}, None),
        ({"query": "tea", "trace": True}, None),
        ({}, "query is missing"),
        ({"qeury": "tea"}, "qeury is not a parameter (did you mean query?) and query is missing"),
        ({"query": "tea", "Limit": 1}, "Limit is not a parameter (did you mean limit?)"),
        ({"query": "tea", "filters": [{"orgin": "x"}]}, "filters[0].orgin is not a parameter (did you mean origin?)"),
        ({"query": 1}, "query must be of type string"),
        ({"query": "tea", "limit": 51}, "limit breaks maximum: 50"),
        ({"query": "tea", "sort": "age"}, 'sort must be one of ["name", "price"]'),
    ],
)
def test_an_input_fault_names_the_parameter(arguments, fault):
    assert input_fault(SEARCH, arguments) == fault


def test_a_fault_inside_an_optional_object_names_its_path():
    schema = {"properties": {"page": {"anyOf": [{"type": "null"}, COUNT]}}}
    assert input_fault(schema, {"page": {"count": "x"}}) == "page.count must be of type integer"


def test_a_closed_schema_refuses_any_other_parameter():
    assert input_fault(SEARCH | {"additionalProperties": False}, {"query": "", "x": 1}) == "x is not a parameter"


def test_a_typo_in_a_closed_schema_is_named_once():
    fault = input_fault(SEARCH | {"additionalProperties": False}, {"query": "", "limt": 1})
    assert fault == "limt is not a parameter (did you mean limit?)"


@pytest.mark.parametrize(
    ("pattern", "text", "fits"),
    [
        (r"^\d{3}$", "123", True),
        (r"^\d{3}$", "١٢٣", False),
        (r"^[\w.-]+$", "größe", False),
        (r"^\p{L}+$", "größe", True),
        (r"^https:\/\/", "https://a", True),
        ("^(a+)+$", "a" * 5000 + "!", False),
    ],
    ids=range(6),
)
def test_a_pattern_means_what_it_does_in_javascript_and_cannot_hang(pattern, text, fits):
    assert (output_fault({"pattern": pattern}, text) is None) == fits


UNREADABLE = {"pattern": "^(?=site)"}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (UNREADABLE, "a"),
        ({"pattern": "("}, "a"),
        ({"pattern": "((a{1000}){1000}){1000}"}, "a"),
        ({"patternProperties": {"^(?=site)": TEXT}, "additionalProperties": False}, {"a": 1}),
        ({"propertyNames": UNREADABLE}, {"a": 1}),
        ({"oneOf": [UNREADABLE, TEXT]}, "site"),
        ({"not": UNREADABLE}, "a"),
        ({"if": UNREADABLE, "then": NUMBER}, "a"),
    ],
)
def test_a_pattern_that_we_cannot_run_causes_no_fault(schema, value):
    assert output_fault(schema, value) is None


def test_a_remote_reference_is_not_followed():
    url = "https://schemas.test/text.json"
    schema = {"$id": url, "$schema": url, "allOf": [{"$ref": url}, {"$dynamicRef": url}, {"$ref": "other.json"}]}
    assert output_fault(schema, 1) is None


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "string", "nullable": True}, None),
        ({"minimum": 0, "exclusiveMinimum": True}, 0.5),
        ({"multipleOf": 0.01}, 19.99),
        ({"items": [TEXT, NUMBER]}, ["a", 1]),
        ({"required": True}, {}),
        ({"type": "text"}, "a"),
        ({"$ref": "#"}, 1),
    ],
)
def test_other_dialects_and_broken_schemas_cause_no_fault(schema, value):
    assert output_fault(schema, value) is None


def test_a_bomb_of_references_is_not_unfolded():
    levels = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)} | {"40": TEXT}
    assert output_fault({"$ref": "#/$defs/0", "$defs": levels}, 1) == "the result must be of type string"


ID_OR_SKU = {
    "properties": {"id": TEXT, "sku": TEXT | {"examples": ["T-1"]}},
    "anyOf": [{"required": ["id"]}, {"required": ["sku"]}],
}


def test_every_reader_takes_id_or_sku_for_a_choice():
    assert [each.required for each in parameters(ID_OR_SKU)] == [False, False]
    assert sample_input(ID_OR_SKU).values == {"sku": "T-1"}
    assert input_fault(ID_OR_SKU, {"id": "1"}) is None
    assert input_fault(ID_OR_SKU, {}) == "id is missing, or sku is missing"


def test_a_fault_in_a_union_is_that_of_the_member_with_the_tag():
    members = [{"properties": {"kind": {"const": kind}}, "required": ["kind", *more]} for kind, more in ("ab", "cd")]
    assert input_fault({"oneOf": members}, {"kind": "c", "b": 1}) == "d is missing"


@pytest.mark.parametrize(
    ("parameter", "value", "faults"),
    [
        (COUNT, {"count": 1, "page": 2}, ["x.page is not a parameter"]),
        (COUNT | {"additionalProperties": True}, {"count": 1, "page": 2}, ["x.page is not a parameter"]),
        ({"type": "object"}, {"page": 2}, []),
        (COUNT | {"additionalProperties": NUMBER}, {"count": 1, "page": 2}, []),
        (ID_OR_SKU, {"id": "1", "sku": "2"}, []),
        (TEXT | {"format": "uuid"}, "tea", ["x breaks format: uuid"]),
        (TEXT | {"format": "date"}, date(2027, 1, 31), []),
    ],
)
def test_a_contract_counts_formats_and_undeclared_names(parameter, value, faults):
    assert [each.sentence() for each in contract_faults({"properties": {"x": parameter}}, {"x": value})] == faults


@pytest.mark.parametrize(
    ("schema", "fault"),
    [
        ({"additionalProperties": {"properties": {"name": NUMBER}}}, "*.name must be of type integer"),
        ({"additionalProperties": False}, "the result has a property that the schema does not allow"),
        ({"type": "array"}, "the result must be of type array"),
    ],
)
def test_an_output_fault_holds_no_key_or_value_of_the_result(schema, fault):
    assert output_fault(schema, {"ada@mail.test": {"name": "Ada"}}) == fault


@given(OBJECTS, JSON)
def test_no_schema_breaks_the_check_or_makes_it_quote_the_result(schema, value):
    for result in (value, {"private": ["private", value]}, ["private"], "private"):
        assert "private" not in (output_fault(schema, result) or "")


@given(OBJECTS, OBJECTS)
def test_a_sample_holds_only_values_that_the_schema_states(root, parameter):
    schema = root | {"properties": {"a": parameter}, "required": ["a"]}
    values = sample_input(schema).values
    input_fault(schema, values)
    assert all(json.dumps(value) in json.dumps(schema) for value in values.values())


@pytest.mark.parametrize(
    ("output", "fits"),
    [
        ({"count": 1}, True),
        ({"count": "many"}, False),
        (content('{"count": 1}'), True),
        (content('{"count": "many"}'), False),
        (content("One tea") | {"structuredContent": {"count": 1}}, True),
        (content('{"count": 1}') | {"structuredContent": {}}, False),
    ],
)
def test_the_output_schema_describes_the_data_in_a_result(output, fits):
    assert (schema_fault(output, COUNT) is None) == fits


def test_the_output_schema_may_describe_the_whole_result():
    assert schema_fault(content("tea"), {"properties": {"content": {"type": "array"}}, "type": "object"}) is None


def test_a_string_that_the_browser_parsed_still_fits():
    assert schema_fault(42, TEXT) is None


@pytest.mark.parametrize("wanted", ['"name":"Thé"', '"name": "Thé"', "Thé"])
@pytest.mark.parametrize("output", [{"name": "Thé"}, content('[{"name":"Thé"}]'), content('{"name": "Th\\u00e9"}')])
def test_contains_finds_json_however_it_is_spaced(output, wanted):
    assert first_absent(output, [wanted, "Matcha"]) == 1
