import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from auditor.diff.schemas import schema_differences
from auditor.diff.tools import across_pages, page_changes
from auditor.model.policy import Ignores
from tests.support.stories import made

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def obj(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def worst(old, new):
    return max((each.impact for each in schema_differences(old, new)), key=lambda impact: impact.rank, default=None)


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
    assert (worst(old, new), worst(new, old)) == ("breaking", "info")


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
    assert (found.path, found.keyword, found.summary) == ("a.b[].p", "enum", 'a.b[].p no longer accepts "b"')


def changes(old, new, **ignores):
    return [(each.tool, each.kind, each.impact) for each in page_changes(old, new, Ignores(**ignores), {})]


@pytest.mark.parametrize(
    ("old", "new", "impact"),
    [
        (["readOnly"], [], "breaking"),
        (["untrustedContent"], [], "breaking"),
        (["consequential"], [], "breaking"),
        ([], ["autosubmit"], "breaking"),
        ([], ["consequential"], "info"),
        ([], ["readOnly"], "review"),
        ([], ["novel"], "review"),
    ],
)
def test_hints(old, new, impact):
    assert changes([made("t", hints=old)], [made("t", hints=new)]) == [("t", "changed", impact)]


def test_a_hint_that_a_new_browser_lists_as_false_is_no_change():
    assert (
        changes([made("t")], [made("t").model_copy(update={"annotations": {"readOnly": True, "novel": False}})]) == []
    )


def test_new_tools_and_a_likely_rename():
    found = page_changes(
        [made("find"), made("hours", "Tells when we open.")], [made("search"), made("pay", "Pays.", ())], Ignores(), {}
    )
    assert [(each.tool, each.impact, each.renamed_to) for each in found] == [
        ("find", "breaking", "search"),
        ("hours", "breaking", None),
        ("pay", "review", None),
        ("search", "info", None),
    ]


def test_a_frame_counts_by_its_origin():
    def framed(url):
        return [made("t").model_copy(update={"frame": url, "in_top_frame": False})]

    assert changes(framed("https://w.test/?session=1"), framed("https://w.test/?session=2")) == []
    assert changes(framed("https://w.test/"), framed("https://evil.test/")) == [("t", "changed", "review")]
    assert changes([made("t"), *framed("https://w.test/")], [made("t")]) == [("t", "changed", "breaking")]


def test_a_tool_has_one_entry_with_its_worst_class():
    by_page = {
        "/a": page_changes([made("t")], [made("t", "New words.")], Ignores(), {}),
        "/b": page_changes([made("t")], [], Ignores(), {}),
    }
    (entry,) = across_pages(by_page)
    assert (entry.kind, entry.impact, entry.pages) == ("removed", "breaking", ["/a", "/b"])


def test_ignored_paths():
    old, new = ([made("t", size=obj(unit={"enum": values}))] for values in (["a"], ["b"]))
    assert [
        bool(changes(old, new, paths=[path]))
        for path in ("t:size", "*:size.unit#enum", "t:size#enum", "t:siz", "u:size")
    ] == [False, False, True, True, True]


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
    st.sampled_from([{"type": "boolean"}, {"type": ["string", "null"]}, {"const": "a"}, {}]),
)


def objects(children):
    optional = {"required": st.lists(NAMES, max_size=2, unique=True), "additionalProperties": st.booleans() | LEAVES}
    return st.fixed_dictionaries(
        {"type": st.just("object"), "properties": st.dictionaries(NAMES, children, max_size=3)}, optional=optional
    )


SCHEMAS = st.recursive(
    LEAVES,
    lambda children: (
        objects(children)
        | st.fixed_dictionaries({"type": st.just("array"), "items": children}, optional={"maxItems": BOUNDS})
        | st.dictionaries(
            st.sampled_from(["anyOf", "oneOf", "allOf"]),
            st.lists(children, min_size=1, max_size=3),
            min_size=1,
            max_size=1,
        )
    ),
    max_leaves=5,
)


def parts(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]
    for child in children + [each for keyword in ("anyOf", "oneOf", "allOf") for each in schema.get(keyword, [])]:
        yield from parts(child)


def respelt(schema, random, definitions):
    """Within a `oneOf` that may overlap, only the order is free: there, any other edit is rightly for review."""
    new = {key: schema[key] for key in random.sample(list(schema), len(schema))}
    for key in {"enum", "required", "anyOf", "oneOf", "allOf"} & new.keys():
        new[key] = random.sample(new[key], len(new[key]))
    if "properties" in new:
        new["properties"] = {
            name: respelt(child, random, definitions) for name, child in reversed(new["properties"].items())
        }
    if "items" in new:
        new["items"] = respelt(new["items"], random, definitions)
    if "anyOf" in new:
        new["anyOf"] = [respelt(child, random, definitions) for child in new["anyOf"]]
    if "const" in new:
        new["enum"] = [new.pop("const")]
    if isinstance(new.get("type"), str) and random.random() < 0.5:
        new["type"] = [new["type"]]
    if random.random() < 0.3:
        definitions[name := f"d{len(definitions)}"] = new
        return {"$ref": f"#/$defs/{name}"}
    return random.choice([new, {"allOf": [new]}, {"anyOf": [new]}])


@settings(max_examples=300)
@given(SCHEMAS, st.randoms(use_true_random=False))
def test_a_schema_never_differs_from_itself_respelt(schema, random):
    definitions = {}
    other = obj(p=respelt(schema, random, definitions)) | {"$defs": definitions}
    assert schema_differences(obj(p=schema), other) == schema_differences(other, obj(p=schema)) == []


def inputs(schema, random):
    """A value that may well fit, and uses declared parameters only."""
    for keyword in {"anyOf", "oneOf", "allOf"} & schema.keys():
        return inputs(random.choice(schema[keyword]), random)
    if "properties" in schema:
        return {name: inputs(child, random) for name, child in schema["properties"].items() if random.random() < 0.8}
    if "items" in schema:
        return [inputs(schema["items"], random) for _ in range(random.randrange(4))]
    return random.choice([*schema.get("enum", []) * 4, None, True, False, 0, 1, 2, 3, 1.5, "", "a", "bb", "ccc"])


@settings(max_examples=400)
@given(SCHEMAS, SCHEMAS, st.randoms(use_true_random=True), st.data())
def test_after_an_info_change_every_valid_input_is_still_valid(schema, donor, random, data):
    old = obj(p=schema)
    new = copy.deepcopy(old)
    part = data.draw(st.sampled_from(list(parts(new["properties"]["p"]))))
    for key in data.draw(st.lists(st.sampled_from(sorted(part)), max_size=2, unique=True) if part else st.just([])):
        del part[key]
    part |= data.draw(st.sampled_from([{}, donor, {key: donor[key] for key in list(donor)[-1:]}]))
    if worst(old, new) in (None, "info"):
        was, now = Draft202012Validator(old), Draft202012Validator(new)
        values = [{"p": inputs(schema, random)} for _ in range(40)]
        assert [value for value in values if was.is_valid(value) and not now.is_valid(value)] == []


KEYWORDS = st.sampled_from(
    [
        "type",
        "enum",
        "const",
        "properties",
        "required",
        "items",
        "prefixItems",
        "anyOf",
        "oneOf",
        "allOf",
        "$ref",
        "minimum",
        "maxLength",
        "multipleOf",
        "additionalProperties",
        "exclusiveMinimum",
    ]
)
JUNK = st.recursive(
    SCALARS | st.sampled_from(["#", "string", "object"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYWORDS, inner, max_size=3),
    max_leaves=10,
)


@settings(max_examples=300)
@given(st.dictionaries(KEYWORDS, JUNK), st.dictionaries(KEYWORDS, JUNK))
def test_any_json_can_be_compared(old, new):
    assert all(each.summary for each in schema_differences(obj(p=old), obj(p=new)) + schema_differences(old, new))
