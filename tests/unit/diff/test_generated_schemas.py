"""The same edits, as three generators write them.

zod_schemas.json has the schema of `z.object({x: TYPE})` for each type, from zod 3.25 with zod-to-json-schema 3.25, and
from `z.toJSONSchema(..., {io: "input"})` of zod 4.6. pydantic writes its own here.
"""

import json
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import Field, create_model

from auditor.diff.schemas import output_differences
from auditor.schema.validation import input_fault
from tests.unit.diff.schemas import worst


def member(tag, **fields):
    return create_model(tag.title(), kind=(Literal[tag], tag), **fields)


def tree(leaf):
    return create_model("Tree", name=leaf, children=list["Tree"])  # noqa: F821


CARD, IBAN, CASH = member("card", number=str), member("iban", iban=str), member("cash")
BY_ID, BY_SKU = create_model("ById", id=str), create_model("BySku", sku=str)
BY_KIND = Field(discriminator="kind")
PYDANTIC_TYPES = {
    "string": str,
    "number": float,
    "integer": int,
    "optional string": (str, Field(default_factory=str)),
    "nullable string": str | None,
    "nullish string": (str | None, None),
    "nullish number": (float | None, None),
    "1 to 3": Annotated[int, Field(ge=1, le=3)],
    "1, 2 or 3": Literal[1, 2, 3],
    "a or b": Literal["a", "b"],
    "a, b or c": Literal["a", "b", "c"],
    "one letter": Annotated[str, Field(pattern="^[a-z]$")],
    "up to two letters": Annotated[str, Field(pattern="^[a-z]{1,2}$")],
    "pair of strings": tuple[str, str],
    "list of strings": list[str],
    "map of numbers": dict[str, float],
    "map of strings": dict[str, str],
    "card or iban": Annotated[CARD | IBAN, BY_KIND],
    "card, cash or iban": Annotated[CARD | CASH | IBAN, BY_KIND],
    "enum tag": create_model("Payment", kind=Literal["card", "cash"]),
    "union tag": Annotated[
        create_model("Card", kind=Literal["card"]) | create_model("Cash", kind=Literal["cash"]), BY_KIND
    ],
    "id": BY_ID,
    "id or sku": BY_ID | BY_SKU,
    "tree of strings": tree(str),
    "tree of numbers": tree(float),
}
WRITTEN = json.loads(Path(__file__).with_name("zod_schemas.json").read_text()) | {
    "pydantic": {name: create_model("Input", x=each).model_json_schema() for name, each in PYDANTIC_TYPES.items()}
}
each_generator = pytest.mark.parametrize("written", WRITTEN.values(), ids=WRITTEN)


@each_generator
@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("integer", "number"),
        ("string", "optional string"),
        ("string", "nullable string"),
        ("a or b", "a, b or c"),
        ("a or b", "string"),
        ("1, 2 or 3", "integer"),
        ("pair of strings", "list of strings"),
        ("card or iban", "card, cash or iban"),
        ("id", "id or sku"),
    ],
)
def test_the_two_directions(written, narrow, wide):
    old, new = written[narrow], written[wide]
    assert (worst(old, new), worst(new, old)) == ("info", "breaking")
    assert (worst(old, new, output_differences), worst(new, old, output_differences)) == ("breaking", "info")


@each_generator
@pytest.mark.parametrize(
    ("old", "new", "impact"),
    [
        ("nullish string", "nullish number", "breaking"),
        ("map of strings", "map of numbers", "breaking"),
        ("tree of strings", "tree of numbers", "breaking"),
        ("up to two letters", "one letter", "breaking"),
        ("one letter", "up to two letters", "review"),
        ("a or b", "one letter", "review"),
        ("1 to 3", "1, 2 or 3", None),
        ("enum tag", "union tag", None),
        ("union tag", "enum tag", None),
    ],
)
def test_the_class_of_an_edit(written, old, new, impact):
    assert worst(written[old], written[new]) == impact


@pytest.mark.parametrize("name", WRITTEN["zod 3"])
def test_an_upgrade_from_zod_3_to_4_only_opens_its_objects(name):
    differences = output_differences(WRITTEN["zod 3"][name], WRITTEN["zod 4"][name])
    assert {each.keyword for each in differences} == {"additionalProperties"}


@each_generator
def test_an_input_is_checked_against_the_member_with_its_tag(written):
    assert input_fault(written["card or iban"], {"x": {"kind": "iban", "iban": "DE02"}}) is None
    assert input_fault(written["card or iban"], {"x": {"kind": "iban"}}) == "x.iban is missing"
