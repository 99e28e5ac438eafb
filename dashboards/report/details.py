"""A finding's technical message, as a client may read it."""

import re

from auditor.config import Network, Site
from auditor.config.steps import Call

_KEYS = [key for section in (Site, Call, Network) for key in section.model_fields if "_" in key]
_FOR_THE_OPERATOR = re.compile(rf"(?<![\w./-])(config|{'|'.join(_KEYS)})(?![\w/-]|\.\w)|\[\[sites|\[network]|`auditor ")


def technical_detail(message: str) -> str:
    """Without the sentences about our own config and commands, which mean nothing to the site's developer."""
    return " ".join(part for part in re.split(r"(?<=\.) ", message) if not _FOR_THE_OPERATOR.search(part))
