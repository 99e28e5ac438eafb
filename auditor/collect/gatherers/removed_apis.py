"""Signs of removed APIs in a script's text, which also shows code that has not run yet. Pure."""

import re

from auditor.model.page_facts import Script
from auditor.web.chromium import REMOVED_METHODS

_DOT = r"\s{0,20}\??\.\s{0,20}"
_COMMENT = re.compile(r"(?m)(?:^|\s)//.*$|/\*(?:[^*]|\*(?!/)){0,2000}\*/")


def scan(url: str, source: str, *, registers_tools: bool) -> Script:
    code = _COMMENT.sub(" ", source) if any(method in source for method in REMOVED_METHODS) else source
    # The old object is fine as a fallback beside the new one.
    old_object = "modelContext" in code and not re.search(rf"document{_DOT}modelContext", code)
    methods = [method for method in REMOVED_METHODS if re.search(rf"\.{method}\b", code)]
    return Script(
        url=url,
        registers_tools=registers_tools,
        mentions_removed_api=bool(old_object or methods),
        unguarded_calls=[method for method in methods if _is_called_unguarded(method, code)],
    )


def _is_called_unguarded(method: str, code: str) -> bool:
    """Called on the model context or a variable that holds it, and never tested for."""
    aliases = re.findall(r"(?<![\w$])([\w$]{1,40}) ?= ?[\w$.?() ]{0,60}\.modelContext\b(?! ?\??\.)", code)
    receivers = "|".join(map(re.escape, {"modelContext", *aliases[:50]}))
    called = re.search(rf"(?<![\w$])(?:{receivers}){_DOT}{method}\s*\(", code)
    tested = re.search(rf"""\.{method}\b(?!\s*\()|["'`]{method}["'`]\s*in\b""", code)
    return bool(called and not tested)
