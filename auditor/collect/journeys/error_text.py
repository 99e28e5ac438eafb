"""What a tool's error says about whose fault it is. It knows only English."""

import re
from typing import Literal

ErrorKind = Literal["broken", "needs-login", "needs-state", "bad-input", "unclear"]

# The first that matches decides.
_KINDS: dict[ErrorKind, str] = {
    "broken": r"(?:reference|syntax) ?error|is not defined|is not a function|is not iterable|cannot read propert\w+"
    r"|unexpected token|(?:is|are) down|unavailable|timed? ?out|internal|database|connection|failed to fetch"
    r"|(?:http|status|error):? 5\d\d",
    "needs-login": r"not (?:logged|signed) in|(?:log|sign) ?in (?:first|to|(?:is )?required)|please (?:log|sign) ?in"
    r"|must (?:be )?(?:log|sign)\w* ?in|unauthori[sz]ed|(?:un|not )authenticated|authentication required",
    "needs-state": r"no (?:active|open|current|selected)|(?:cart|basket|selection) is empty"
    r"|(?:nothing|no \w+(?: \w+)?) (?:is |are |has been )?(?:currently )?(?:open|selected|loaded|active|chosen|yet)"
    r"|(?:open|select|choose|pick|create|add|run|call|start|load|upload|search) .{1,60} first"
    r"|(?:provide|pass|specify|supply) (?:an?|either|one|at least)|(?:is|are) required|missing (?:required|parameter)",
    "bad-input": r"not found|no such|does not exist|unknown|invalid|no (?:results?|match(?:es)?)",
}
_PATTERNS = {kind: re.compile(rf"\b(?:{pattern})\b") for kind, pattern in _KINDS.items()}


def kind_of_error(text: str) -> ErrorKind:
    words = text.lower().replace("_", " ")
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(words)), "unclear")
