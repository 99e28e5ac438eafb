"""Whether a tool's name or description shows that it changes something.

It knows only English, and finds nothing when in doubt.
"""

import re

from auditor.model.tools import Definition
from auditor.text.names import words_of
from auditor.text.sentences import clip

# These verbs write whatever follows them. Most others are nouns too: order_status, book_details, post_list.
_CONSEQUENTIAL_NAME = re.compile(
    r"(?:\w+ )?(?:delete|erase|destroy|pay|send|unsubscribe)(?: \w+)*"
    r"|(?:place|submit|confirm|complete|cancel|refund) (?:\w+ )?"
    r"(?:order|payment|purchase|booking|checkout|subscription)"
    r"|(?:transfer|withdraw) (?:money|funds)|(?:buy|purchase)(?: now| item| product| tickets?)?|charge card"
)
_WRITING_NAME = re.compile(
    r"(?:add|remove) (?:\w+ )?(?:to|from) \w+|(?:create|update|save|submit|upload|cancel|remove) \w+( \w+)?"
)
_READING_WORDS = re.compile(
    r"\b(?:get|list|search|find|read|show|view|check|can|is|how|preview|estimate|calculate|quote|draft|prepare|lookup|"
    r"status|history|options|methods|policy|info|details|rates?|plans?|stubs?|slips?|guide|help|filters?)\b"
)
_CLAUSE_START = r"(?:^|[.;] |\b(?:and|then) )(?:this tool |it |will )*(?:permanently |immediately |irreversibly )?"
_CONSEQUENTIAL_TEXT = re.compile(
    _CLAUSE_START + r"(?:(?:pays?|charges?|purchases?|buys?|deletes?|erases?|transfers?|refunds?|books?) "
    r"(?:for|the|an?|all|your|this|every)\b"
    r"|(?:places?|submits?|cancels?) (?:the|an?|your) (?:\w+(?:'s)? )?(?:order|payment|booking|subscription)"
    r"|sends? (?:the |an? |your )?(?:\w+ )?(?:e-?mail|message|sms|payment|money|invitation|enquiry|inquiry))"
)
_WRITING_TEXT = re.compile(
    _CLAUSE_START
    + r"(?:(?:creates?|updates?|saves?|uploads?|publish(?:es)?|submits?) (?:the|an?|your) (?:new )?(?:user's )?"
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


def sign_of_writing(tool: Definition) -> str | None:
    """A clause that says why the tool seems to change something, or None."""
    return _sign(tool, [_CONSEQUENTIAL_NAME, _WRITING_NAME], [_CONSEQUENTIAL_TEXT, _WRITING_TEXT])


def sign_of_consequence(tool: Definition) -> str | None:
    """A clause that says why the tool seems to pay, send or delete, or None."""
    return _sign(tool, [_CONSEQUENTIAL_NAME], [_CONSEQUENTIAL_TEXT])


def _sign(tool: Definition, name_patterns: list[re.Pattern[str]], text_patterns: list[re.Pattern[str]]) -> str | None:
    name = words_of(tool.name)
    text = " ".join(tool.description[:1000].lower().split())
    if _HARMLESS.search(text):
        return None
    for pattern in text_patterns:
        match = pattern.search(text)
        if match and not _ONLY_ON_SCREEN.search(text[match.end() : match.end() + 25]):
            clause = re.sub(r"^(?:[.;]|and|then) ", "", text[match.start() :])
            sentence = re.split(r"[.;](?: |$)", clause, maxsplit=1)[0]
            return f'its description says "{clip(sentence, 60)}"'
    if any(pattern.fullmatch(name) for pattern in name_patterns) and not _seems_to_read(name, text):
        return "its name says so"
    return None


def _seems_to_read(name: str, text: str) -> bool:
    if _READING_WORDS.search(name) or _ONLY_ON_SCREEN.search(name):
        return True
    with_plain_verb = re.sub(r"s\b", "", text, count=1)
    return text.startswith("return") or bool(_READING_WORDS.match(with_plain_verb))
