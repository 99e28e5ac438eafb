"""Reading what a tool returned. It may be private, so no function here puts any of it into a message."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence

from auditor.config.placeholders import as_text
from auditor.model.base import Json
from auditor.schema.parameters import parameters
from auditor.schema.validation import output_fault

# How JavaScript writes any error as text, whatever the language of its message.
_ERROR_AS_TEXT = re.compile(r"\s*(?:[A-Z]\w*)?(?:Error|ERROR):")
_SUCCESS_FLAGS = ("ok", "success")
_EXPLANATIONS = ("error", "errors", "message", "reason", "detail", "content", "code")
_EMPTY: tuple[object, ...] = (None, "", [], {})


def value_of(output: object) -> object:
    """A result is its `structuredContent`, else the JSON or text in its `content`, else the whole value."""
    if isinstance(output, dict) and output.get("structuredContent") is not None:
        return output["structuredContent"]
    if texts := _content_texts(output):
        return next((parsed for text in texts for parsed in _parsed(text)), "\n".join(texts))
    return output


def text_of(output: object) -> str:
    return "\n".join(_content_texts(output)) or as_text(value_of(output))


def returned_failure(output: object) -> str | None:
    """The text of a result that says that the call failed. It may be empty. None for any other result."""
    value = value_of(output)
    if isinstance(output, dict) and output.get("isError"):
        return " ".join(_content_texts(output)) or _explanation(value) or _explanation(output)
    if isinstance(value, str):
        return value if _ERROR_AS_TEXT.match(value) else None
    return _explanation(value) if isinstance(value, dict) and _is_failure(value) else None


def is_mcp_error(output: object) -> bool:
    """How MCP's libraries pass on whatever a tool throws."""
    return isinstance(output, dict) and bool(output.get("isError")) and bool(_content_texts(output))


def _is_failure(value: Json) -> bool:
    if flags := [value[key] for key in _SUCCESS_FLAGS if isinstance(value.get(key), bool)]:
        return not flags[0]
    error = value.get("error")
    if error is True or (error and isinstance(error, str | dict)):
        return True
    # Beside other data, errors or a status may be what the tool was asked for, as from a validator.
    data = {key for key, each in value.items() if each not in _EMPTY} - {*_EXPLANATIONS, "status", "extensions"}
    has_errors = isinstance(value.get("errors"), list) and bool(value["errors"])
    return not data and (has_errors or value.get("status") == "error")


def _explanation(value: object, depth: int = 3) -> str:
    """Only from the keys that explain an error, because the others may hold private data."""
    if isinstance(value, dict | list) and depth:
        children = value[:1] if isinstance(value, list) else [value.get(key) for key in _EXPLANATIONS]
        return next(filter(None, (_explanation(child, depth - 1) for child in children)), "")
    return value if isinstance(value, str) else ""


def first_absent(output: object, wanted: Sequence[str]) -> int | None:
    """The index of the first of these texts that the result does not contain."""
    spellings = list(_spellings(output)) if wanted else []
    return next((index for index, text in enumerate(wanted) if not any(text in each for each in spellings)), None)


def schema_fault(output: object, schema: Json) -> str | None:
    faults = [output_fault(schema, reading) for reading in _readings(output, schema)]
    return faults[0] if all(faults) else None


def _content_texts(output: object) -> list[str]:
    """The texts of a result like `{content: [{type: "text", text}]}`."""
    content = output.get("content") if isinstance(output, dict) else None
    parts = content if isinstance(content, list) else []
    return [part["text"] for part in parts if isinstance(part, dict) and isinstance(part.get("text"), str)]


def _spellings(output: object) -> Iterator[str]:
    """The browser parses a result that is JSON text, so we cannot know how the tool spaced it."""
    texts = [output] if isinstance(output, str) else _content_texts(output)
    yield from texts
    for value in (output, *(parsed for text in texts for parsed in _parsed(text))):
        if not isinstance(value, str):
            yield json.dumps(value, ensure_ascii=False)
            yield json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _readings(output: object, schema: Json) -> list[object]:
    """What the schema may be meant to describe, the likeliest first."""
    declared = {each.path for each in parameters(schema)}
    if isinstance(output, dict) and "structuredContent" in output and "structuredContent" not in declared:
        return [output["structuredContent"]]
    if texts := _content_texts(output):
        inner: list[object] = [*(parsed for text in texts for parsed in _parsed(text)), *texts]
        return [output, *inner] if "content" in declared else inner
    # The browser gives us the string "123" as the number 123.
    return [output] if declared else [output, as_text(output)]


def _parsed(text: str) -> Iterator[object]:
    with contextlib.suppress(ValueError, RecursionError):
        yield json.loads(text)
