"""A technical message, as a client may read it."""

import re

from auditor.config import Config, Network, Site
from auditor.config.steps import Call, Step

_KEYS = {key for section in (Site, Call, Step, Network) for key in section.model_fields}
# A key of one word is also an ordinary word, so it counts only where it is written as a setting.
_INSTRUCTIONS = (
    rf"(?<![\w./-])({'|'.join(key for key in _KEYS if '_' in key)})(?![\w/-]|\.\w)",
    rf"`({'|'.join(_KEYS)})(`| =)",
    r"the site's (timeout|devices|headers|cookies|locale|probe|wait)\b",
    r"([Tt]he|'s) config(?![\w/-]|\.\w)",
    rf"(?<!\w)\[\[?({'|'.join(Config.model_fields)})[].]",
    r"`auditor ",
)
_FOR_THE_OPERATOR = re.compile("|".join(_INSTRUCTIONS))


def technical_detail(message: str) -> str:
    """Without the sentences about our own config and commands, which mean nothing to the site's developer."""
    return " ".join(part for part in re.split(r"(?<=\.) ", message) if not _FOR_THE_OPERATOR.search(part))
