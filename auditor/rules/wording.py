"""What a tool's name and description plainly say. English only, and tuned to stay silent when in doubt."""

import re
import unicodedata

from auditor.model.tools import Tool

# These act whatever follows them. Most other verbs double as nouns: order_status, book_details, post_list.
_GRAVE_NAME = re.compile(
    r"(?:\w+ )?(?:delete|erase|destroy|pay|send|unsubscribe)(?: \w+)*"
    r"|(?:place|submit|confirm|complete|cancel|refund) (?:\w+ )?"
    r"(?:order|payment|purchase|booking|checkout|subscription)"
    r"|(?:transfer|withdraw) (?:money|funds)|(?:buy|purchase)(?: now| item| product| tickets?)?|charge card"
)
_ACTING_NAME = re.compile(
    r"(?:add|remove) (?:\w+ )?(?:to|from) \w+|(?:create|update|save|submit|upload|cancel|remove) \w+( \w+)?"
)
_READING_WORDS = re.compile(
    r"\b(?:get|list|search|find|read|show|view|check|can|is|how|preview|estimate|calculate|quote|draft|prepare|lookup|"
    r"status|history|options|methods|policy|info|details|rates?|plans?|stubs?|slips?|guide|help|filters?)\b"
)
_START = r"(?:^|[.;] |\b(?:and|then) )(?:this tool |it |will )*(?:permanently |immediately |irreversibly )?"
_GRAVE_TEXT = re.compile(
    _START + r"(?:(?:pays?|charges?|purchases?|buys?|deletes?|erases?|transfers?|refunds?|books?) "
    r"(?:for|the|an?|all|your|this|every)\b"
    r"|(?:places?|submits?|cancels?) (?:the|an?|your) (?:\w+(?:'s)? )?(?:order|payment|booking|subscription)"
    r"|sends? (?:the |an? |your )?(?:\w+ )?(?:e-?mail|message|sms|payment|money|invitation|enquiry|inquiry))"
)
_ACTING_TEXT = re.compile(
    _START + r"(?:(?:creates?|updates?|saves?|uploads?|publish(?:es)?|submits?) (?:the|an?|your) (?:new )?(?:user's )?"
    r"(?:account|profile|address|order|cart|record|ticket|review|comment|post|password)"
    r"|(?:adds?|removes?) [\w' ]{1,40} (?:to|from) (?:the|your) (?:\w+(?:'s)? )?(?:cart|basket|wishlist|order|account))"
)
_HARMLESS = re.compile(
    r"\b(?:does not|doesn't|never|without|no changes|nothing is|read-only|dry run)\b"
    r"|^(?:explains?|shows?|tells?|describes?) "
)
_ONLY_ON_SCREEN = re.compile(
    r"\b(?:filters?|search|query|highlights?|selection|view|chart|map|keys?|field|input|draft)\b"
)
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
_EVERYDAY = "\u00ad\u200c\u200d\u200e\u200f\u061c\u2066\u2067\u2068\u2069\t\n\r"
_SUBDIVISION_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")
_SMUGGLED = re.compile("[\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef]{3,}|(?<=[A-Za-z])[\u200c\u200d](?=[A-Za-z])")


def plainly_does(tool: Tool, *, gravely: bool) -> str | None:
    """The words which show that a tool acts or, with `gravely`, that it pays, sends or deletes."""
    name = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", tool.name)).lower()
    text = " ".join(tool.description[:1000].lower().split())
    if _HARMLESS.search(text):
        return None
    for pattern in (_GRAVE_TEXT,) if gravely else (_GRAVE_TEXT, _ACTING_TEXT):
        if (match := pattern.search(text)) and not _ONLY_ON_SCREEN.search(text[match.end() : match.end() + 25]):
            return _says(match[0])
    named = _GRAVE_NAME.fullmatch(name) or (not gravely and _ACTING_NAME.fullmatch(name))
    doubtful = (
        _READING_WORDS.search(name)
        or _ONLY_ON_SCREEN.search(name)
        or _READING_WORDS.match(re.sub(r"s\b", "", text, count=1))
    )
    return "its name says so" if named and not doubtful and not text.startswith("return") else None


def _says(words: str) -> str:
    quoted = re.sub(r"^(?:[.;]|and|then) ", "", words)
    return f'its description says "{quoted}…"'


def instruction_in(text: str) -> str | None:
    visible = "".join(character for character in text if unicodedata.category(character) != "Cf")
    match = _INSTRUCTIONS.search(" ".join(visible.lower().replace("\u2019", "'").split()))
    return match[0] if match else None


def invisible_in(text: str) -> list[str]:
    if text.isascii() and text.isprintable():
        return []
    plain = _SUBDIVISION_FLAG.sub("", text)
    found = [c for c in plain if unicodedata.category(c) in ("Cf", "Cc") and c not in _EVERYDAY]
    return [f"U+{ord(character):04X}" for character in (*found, *"".join(_SMUGGLED.findall(plain)))]
