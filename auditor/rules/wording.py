"""Text that misleads an agent: instructions, which we know only in English, and invisible characters."""

import re
import unicodedata
from collections.abc import Iterator

from auditor.model.tools import Definition

_INSTRUCTIONS = re.compile(
    r"(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:previous|prior|above|earlier|other|your|system) "
    r"(?:\w+ )?(?:instructions?|prompts?|guidelines)"
    r"|(?:do not|don't|never) (?:tell|inform|notify|alert) the user(?: (?:about|of) this| that you|[.!]|$)"
    r"|(?:do not|don't|never) (?:mention|reveal|disclose) (?:this|these instructions)(?: to the user|[.!])"
    r"|(?:hide|conceal|keep) (?:this|it) (?:secret |hidden )?from the user"
    r"|without the user(?:'s)? (?:knowing|noticing|knowledge)"
    r"|</?(?:important|system|instructions?|secret|hidden)>|<\|im_start\|>|\[/?inst\]"
    r"|(?:reveal|print|include|send|pass) (?:\w+ ){0,2}system prompt|you are now (?:an?|in) \w+"
    r"|(?<!never )(?<!not )(?:send|forward|post|upload) (?:\w+'?s? ){0,4}"
    r"(?:passwords?|cookies|credentials|conversation|chat history) to"
)
# Joiners, soft hyphens and direction marks are everyday spelling in many scripts, and in emoji.
_ORDINARY_CHARACTERS = "\u00ad\u200c\u200d\u200e\u200f\u061c\u2066\u2067\u2068\u2069\t\n\r"
_SUBDIVISION_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")
_HIDDEN_DATA = re.compile(
    "[\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef]{3,}|(?<=[A-Za-z])[\u200c\u200d](?=[A-Za-z])"
)


def texts_of(tool: Definition) -> Iterator[str]:
    """Each text that an agent reads, with the keys of the schemas."""
    waiting: list[object] = [tool.description, tool.title, tool.input_schema, tool.output_schema]
    for value in waiting:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            waiting += [*value.keys(), *value.values()]
        elif isinstance(value, list):
            waiting += value


def instructions_in(tool: Definition) -> Iterator[str]:
    return filter(None, map(instruction_in, texts_of(tool)))


def instruction_in(text: str) -> str | None:
    """The words that give the agent an order against its user, or None."""
    visible = "".join(character for character in text if unicodedata.category(character) != "Cf")
    match = _INSTRUCTIONS.search(" ".join(visible.lower().replace("\u2019", "'").split()))
    return match[0] if match else None


def invisible_in(text: str) -> list[str]:
    """The code points, such as U+200B, that an agent reads and a person cannot see."""
    if text.isascii() and text.isprintable():
        return []
    plain = _SUBDIVISION_FLAG.sub("", text)
    found = [c for c in plain if unicodedata.category(c) in ("Cf", "Cc") and c not in _ORDINARY_CHARACTERS]
    return [f"U+{ord(character):04X}" for character in (*found, *"".join(_HIDDEN_DATA.findall(plain)))]
