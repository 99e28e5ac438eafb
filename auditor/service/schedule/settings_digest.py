"""A digest of a site's settings, by which an edit is noticed across a restart. Pure."""

from pathlib import Path

from auditor.config import Site
from auditor.config.values import Secret, Section
from auditor.model.base import canonical, digest

# The digest is stored, so it must be too short to confirm a guess at a password.
_SECRET_DIGITS = 3


def settings_digest(site: Site) -> str:
    """Only the keys that the config sets count, so a release with new keys edits no site."""
    return digest(canonical(_plain(site)))


def _plain(value: object) -> object:
    match value:
        case Section():
            return {name: _plain(getattr(value, name)) for name in value.model_fields_set}
        case dict():
            return {str(name): _plain(child) for name, child in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
        case Secret():
            return value.variables or digest(value.reveal(), _SECRET_DIGITS)
        case Path():
            return str(value.resolve())
    return repr(value)
