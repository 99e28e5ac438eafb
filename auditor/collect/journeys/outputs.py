"""Reading what a tool returned. It may be private, so only the text of an error leaves this module."""

import contextlib
import json
from collections.abc import Iterator, Sequence

from auditor.model.base import Json
from auditor.schema.parameters import parameters
from auditor.schema.validation import output_fault


def returned_error(output: object) -> str | None:
    """The text of a result that has `isError`, which may be empty. None for any other result."""
    if not (isinstance(output, dict) and output.get("isError")):
        return None
    plain = (output[key] for key in ("error", "message", "content") if isinstance(output.get(key), str))
    return " ".join(_content_texts(output)) or next(filter(None, plain), "")


def first_absent(output: object, wanted: Sequence[str]) -> str | None:
    """The first of these texts that the result does not contain."""
    spellings = list(_spellings(output)) if wanted else []
    return next((text for text in wanted if not any(text in spelling for spelling in spellings)), None)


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
    if isinstance(output, str) or declared:
        return [output]
    # The browser gives us the string "123" as the number 123.
    return [json.dumps(output, ensure_ascii=False), output]


def _parsed(text: str) -> Iterator[object]:
    with contextlib.suppress(ValueError, RecursionError):
        yield json.loads(text)
