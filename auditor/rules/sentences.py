"""Parts of messages that several rules share."""

from collections.abc import Sequence

from auditor.text.sentences import count, listing


def would_register(names: Sequence[str], condition: str) -> str:
    """A sentence to append, such as " 3 tools would register with a valid token: a, b and c." """
    return f" {count(len(names), 'tool')} would register {condition}: {listing(names)}." if names else ""
