"""Properties that hold for any schema."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from auditor.diff.schemas import output_differences, schema_differences
from auditor.schema.reading import read
from auditor.schema.validation import Validator
from tests.unit.diff.schemas import INTEGER, STRING, obj, worst

more_examples = settings(max_examples=3 * settings().max_examples)
SCALARS = st.sampled_from([None, True, False, 0, 1, 2, 3, 1.5, "", "a", "bb", "ccc"])
NAMES, BOUNDS = st.sampled_from("xyz"), st.integers(0, 3)
LEAVES = st.one_of(
    st.fixed_dictionaries(
        {"type": st.just("string")},
        optional={"minLength": BOUNDS, "maxLength": BOUNDS, "pattern": st.sampled_from(["a", "b"])},
    ),
    st.fixed_dictionaries(
        {"type": st.sampled_from(["integer", "number"])},
        optional={"minimum": BOUNDS, "exclusiveMaximum": BOUNDS, "multipleOf": st.integers(1, 3)},
    ),
    st.fixed_dictionaries(
        {"enum": st.lists(SCALARS, min_size=1, max_size=3)},
        optional={"type": st.sampled_from(["string", "integer"]), "maximum": BOUNDS},
    ),
    st.sampled_from([{"type": "boolean"}, {"type": ["string", "null"]}, {"const": "a"}, {}, {"not": {}}]),
)


NAME_LISTS = st.lists(NAMES, max_size=2, unique=True)
TESTS = st.fixed_dictionaries(
    {}, optional={"required": NAME_LISTS, "properties": st.dictionaries(NAMES, LEAVES, max_size=1)}
)
RESTRICTIONS = st.one_of(
    st.just({}),
    st.fixed_dictionaries({"additionalProperties": st.booleans() | LEAVES}),
    st.fixed_dictionaries({"unevaluatedProperties": st.just(False)}),
    st.fixed_dictionaries({"propertyNames": st.fixed_dictionaries({"enum": NAME_LISTS})}),
    st.fixed_dictionaries({"patternProperties": st.dictionaries(NAMES, LEAVES, max_size=1)}),
    st.fixed_dictionaries({"dependentRequired": st.dictionaries(NAMES, NAME_LISTS, max_size=2)}),
    st.fixed_dictionaries({"dependentSchemas": st.dictionaries(NAMES, TESTS, max_size=1)}),
    st.fixed_dictionaries({"if": TESTS, "then": TESTS}, optional={"else": TESTS}),
    st.fixed_dictionaries({"not": TESTS | LEAVES}),
)


def objects(children):
    properties = st.dictionaries(NAMES, children, max_size=3)
    plain = st.fixed_dictionaries(
        {"type": st.just("object"), "properties": properties}, optional={"required": NAME_LISTS}
    )
    return st.builds(dict.__or__, plain, RESTRICTIONS)


def tagged_unions(children):
    def union(keyword, members):
        tagged = [
            each | {"properties": each["properties"] | {"kind": {"const": tag}}, "required": ["kind"]}
            for tag, each in members.items()
        ]
        return {keyword: tagged}

    return st.builds(union, st.sampled_from(["anyOf", "oneOf"]), st.dictionaries(NAMES, objects(children), min_size=1))


SCHEMAS = st.recursive(
    LEAVES,
    lambda children: st.one_of(
        objects(children),
        tagged_unions(children),
        st.fixed_dictionaries(
            {"type": st.just("array"), "items": children},
            optional={"maxItems": BOUNDS, "contains": LEAVES, "prefixItems": st.lists(LEAVES, min_size=1, max_size=2)},
        ),
        st.dictionaries(
            st.sampled_from(["anyOf", "oneOf", "allOf"]),
            st.lists(children, min_size=1, max_size=3),
            min_size=1,
            max_size=1,
        ),
    ),
    max_leaves=5,
)


LIMITS = st.dictionaries(st.sampled_from(["minimum", "exclusiveMaximum", "minLength", "maxItems"]), BOUNDS, min_size=2)
DONORS = st.tuples(SCHEMAS, RESTRICTIONS, LIMITS)


def parts(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]
    for child in children + [each for keyword in ("anyOf", "oneOf", "allOf") for each in schema.get(keyword, [])]:
        yield from parts(child)


def rewritten(schema, random, definitions):
    """Within a `oneOf` that may overlap, only the order is free: there, any other edit is rightly for review."""
    new = {key: schema[key] for key in random.sample(list(schema), len(schema))}
    for key in {"enum", "required", "anyOf", "oneOf", "allOf"} & new.keys():
        new[key] = random.sample(new[key], len(new[key]))
    if "properties" in new:
        new["properties"] = {
            name: rewritten(child, random, definitions) for name, child in reversed(new["properties"].items())
        }
    if "items" in new:
        new["items"] = rewritten(new["items"], random, definitions)
    if "anyOf" in new:
        new["anyOf"] = [rewritten(child, random, definitions) for child in new["anyOf"]]
    if "const" in new:
        new["enum"] = [new.pop("const")]
    if isinstance(new.get("type"), str) and random.random() < 0.5:
        new["type"] = [new["type"]]
    if random.random() < 0.3:
        definitions[name := f"d{len(definitions)}"] = new
        return {"$ref": f"#/$defs/{name}"}
    return random.choice([new, {"allOf": [new]}, {"anyOf": [new]}])


@more_examples
@given(SCHEMAS, st.randoms(use_true_random=False))
def test_a_schema_never_differs_from_itself_rewritten(schema, random):
    definitions = {}
    other = obj(p=rewritten(schema, random, definitions)) | {"$defs": definitions}
    assert schema_differences(obj(p=schema), other) == []
    assert schema_differences(other, obj(p=schema)) == []


def inputs(schema, random):
    """A value that may well fit, and uses declared parameters only."""
    for keyword in {"anyOf", "oneOf", "allOf"} & schema.keys():
        return inputs(random.choice(schema[keyword]), random)
    if "properties" in schema:
        return {name: inputs(child, random) for name, child in schema["properties"].items() if random.random() < 0.8}
    if "items" in schema:
        return [inputs(schema["items"], random) for _ in range(random.randrange(4))]
    return random.choice([*schema.get("enum", []) * 4, None, True, False, 0, 1, 2, 3, 1.5, "", "a", "bb", "ccc"])


def edits(old, donors, random):
    """Copies in which one part has lost a keyword, or has taken one or all from a donor."""
    additions = [*donors, *({key: value} for donor in donors for key, value in donor.items())]
    for addition in [*additions, None, None, None]:
        new = copy.deepcopy(old)
        part = random.choice(list(parts(new["properties"]["p"])))
        if addition is not None:
            part |= copy.deepcopy(addition)
        elif part:
            del part[random.choice(sorted(part))]
        yield new


@more_examples
@given(SCHEMAS, st.randoms(use_true_random=True))
def test_the_normal_form_takes_the_values_that_a_stock_validator_takes(schema, random):
    ours, stock = read(schema), Draft202012Validator(schema)
    for value in [inputs(schema, random) for _ in range(10)]:
        assert Validator().fits(ours, value) in (stock.is_valid(value), None)


@more_examples
@given(SCHEMAS, DONORS, st.randoms(use_true_random=True))
def test_a_change_that_hurts_a_caller_is_never_info(schema, donors, random):
    """New properties are allowed, so the values name only those that were declared before."""
    old, values = obj(p=schema), [{"p": inputs(schema, random)} for _ in range(20)]
    before = [Draft202012Validator(old).is_valid(value) for value in values]
    for new in edits(old, donors, random):
        verdicts = set(zip(before, map(Draft202012Validator(new).is_valid, values), strict=True))
        if (True, False) in verdicts:
            assert worst(old, new) in ("review", "breaking"), new
        if (False, True) in verdicts:
            assert worst(old, new, output_differences) in ("review", "breaking"), new


KEYWORDS = sorted(
    {
        *Draft202012Validator.VALIDATORS,
        "default",
        "discriminator",
        "dependencies",
        "definitions",
        "$defs",
        "additionalItems",
        "then",
        "else",
        "nullable",
    }
)
WRONG_VALUES = [
    None,
    True,
    False,
    0,
    -1,
    2.5,
    1e308,
    5e-324,
    10**400,
    "",
    "#",
    "a",
    [],
    [None],
    [[]],
    [{}],
    {},
    {"a": 1},
]
JUNK = st.recursive(
    st.sampled_from([*WRONG_VALUES, "string", "object", "#/properties/p"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=3),
    max_leaves=10,
)
JUNK_SCHEMAS = st.dictionaries(st.sampled_from(KEYWORDS), JUNK, max_size=5)


@pytest.mark.parametrize("keyword", KEYWORDS)
def test_a_keyword_with_a_value_of_any_type_hides_no_change_beside_it(keyword):
    for around in ({}, {"enum": [1, "a", [], {}, None]}, {"allOf": [{keyword: 2}]}):
        for one, other in zip(WRONG_VALUES, [*WRONG_VALUES[1:], 3], strict=True):
            old, new = obj(p=around | {keyword: one}, q=STRING), obj(p=around | {keyword: other}, q=INTEGER)
            assert ("q", "breaking") in [(each.path, each.impact) for each in schema_differences(old, new)]


@given(JUNK_SCHEMAS, JUNK_SCHEMAS)
def test_any_json_that_changes_in_one_direction_changes_in_the_other(one, other):
    for compare in (schema_differences, output_differences):
        assert compare(obj(p=one), obj(p=copy.deepcopy(one))) == []
        assert bool(compare(obj(p=one), obj(p=other))) == bool(compare(obj(p=other), obj(p=one)))
