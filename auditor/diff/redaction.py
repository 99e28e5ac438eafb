"""A text that has only been redacted has not changed. What counts as a secret depends on the config and the release."""

import glob
from fnmatch import fnmatchcase
from typing import Any

from auditor.model.tools import Tool

_REDACTED = "[secret]"


def redacted_like(tool: Tool, other: Tool) -> Tool:
    """The tool, with each text replaced by the other's if that is the same text with secrets hidden."""
    return tool.model_copy(update=_redacted_like(dict(tool.definition), dict(other.definition)))


def _redacted_like(value: Any, other: Any) -> Any:
    if isinstance(value, dict) and isinstance(other, dict):
        return {key: _redacted_like(child, other.get(key)) for key, child in value.items()}
    if isinstance(value, list) and isinstance(other, list) and len(value) == len(other):
        return list(map(_redacted_like, value, other))
    if isinstance(value, str) and isinstance(other, str) and _REDACTED in other:
        return other if fnmatchcase(value, "*".join(map(glob.escape, other.split(_REDACTED)))) else value
    return value
