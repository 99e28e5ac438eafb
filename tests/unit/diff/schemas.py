"""Small schemas, and the class of a change between two."""

from auditor.diff.schemas import schema_differences

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def obj(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def worst(old, new, compare=schema_differences):
    return max((each.impact for each in compare(old, new)), key=lambda impact: impact.rank, default=None)
