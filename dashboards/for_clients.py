"""A view's data as a client may read it: in plain words, and with no instruction that is meant for the operator."""

from typing import Any

from pydantic import BaseModel

from auditor.model.base import Json
from auditor.model.tools import Definition
from auditor.text.for_clients import explain
from dashboards.report.details import technical_detail

# What we say of a call, a step, a failed script or a bad load.
_NOTES = ("detail", "reason", "message", "evidence")


def for_client(value: Any) -> Any:
    """Findings lie at many depths, as models and as rows, so this looks everywhere but in a site's own definitions."""
    match value:
        case Definition():
            return value
        case BaseModel():
            fields = for_client(dict(value))
            return value.model_copy(update={name: fields[name] for name in type(value).model_fields})
        case dict():
            return {name: for_client(each) for name, each in value.items()} | _rewording(value)
        case list():
            return [for_client(each) for each in value]
    return value


def _rewording(fields: Json) -> Json:
    match fields:
        case {"rule": str(rule), "severity": str(severity), "message": str(message), "fix": str()}:
            plain = explain(rule, severity, fields.get("party"))
            return {"message": plain.meaning, "detail": technical_detail(message), "fix": plain.action}
        case {"kind": "removed", "cause": str(cause)}:
            return {"summary": f"Removed. {explain(cause).meaning}"}
        case {"kind": "changed", "cause": str(), "summary": str(summary)}:
            return {"summary": technical_detail(summary)}
        case {"audits": dict(), "details": dict(details)}:
            return {"details": {audit: _lines(lines) for audit, lines in details.items()}}
        case {"audit": str(), "details": list(lines)}:
            return {"details": _lines(lines)}
        case {"suppressed": _, "muted": _}:
            return {"muted": False}
        case {"reason": str(reason), "config": str()}:
            return {"reason": technical_detail(reason), "config": ""}
    return {name: technical_detail(fields[name]) for name in _NOTES if isinstance(fields.get(name), str)}


def _lines(lines: list[str]) -> list[str]:
    return [line for line in map(technical_detail, lines) if line]
