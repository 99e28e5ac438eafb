"""Text that is safe to print in a terminal or a CI log."""

import os
import re

from auditor.text.sentences import printable


def in_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def safe_text(text: str) -> str:
    """One printable line. GitHub's runner obeys `::name` at the start of a line, and `##[name]` anywhere."""
    line = printable(text)
    return re.sub(r":(?=:[A-Za-z])|#(?=#\[)", r"\g<0> ", line) if in_github_actions() else line
