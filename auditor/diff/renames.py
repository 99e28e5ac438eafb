"""Guessing which of the removed tools were only renamed."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from auditor.diff.schemas import schema_differences
from auditor.model.tools import Tool

_MAX_PAIRS = 2500


def likely_renames(removed: Sequence[Tool], added: Sequence[Tool]) -> Iterator[tuple[str, str]]:
    """Pairs of an old and a new name."""
    if len(removed) * len(added) > _MAX_PAIRS:
        return
    scored = sorted(((_similarity(old, new), old.name, new.name) for old in removed for new in added), reverse=True)
    taken: set[str] = set()
    for similarity, old_name, new_name in scored:
        if similarity and not {old_name, new_name} & taken:
            taken |= {old_name, new_name}
            yield old_name, new_name


def _similarity(old: Tool, new: Tool) -> float:
    """Zero unless they are alike enough. Many tools take the same one parameter, so the words must agree too."""
    old_words, new_words = (tool.description.lower().split()[:100] for tool in (old, new))
    words = SequenceMatcher(None, old_words, new_words).ratio()
    names = SequenceMatcher(None, old.name.lower(), new.name.lower()).ratio()
    same_input = words >= 0.5 and not schema_differences(old.input_schema, new.input_schema)
    alike = words >= 0.95 or (same_input and (words >= 0.75 or names >= 0.6))
    return words + names if alike else 0
