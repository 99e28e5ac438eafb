"""Which parameters of a tool take a secret. Names are known only in English."""

import re
from collections.abc import Sequence

from auditor.model.forms import FormField
from auditor.model.tools import Tool
from auditor.schema.parameters import Parameter, parameters
from auditor.text.names import words_of

_CARD_NUMBER = "a card number"
_CARD_CODE = "a card's security code"
_PASSWORD = "a password"
_ONE_TIME_CODE = "a one-time code"
_BY_AUTOCOMPLETE = {
    "cc-number": _CARD_NUMBER,
    "cc-csc": _CARD_CODE,
    "current-password": _PASSWORD,
    "new-password": _PASSWORD,
    "one-time-code": _ONE_TIME_CODE,
}
# Each must end the name: password_hint and card_number_last4 are not secrets.
_ENDINGS = {
    _CARD_NUMBER: r"(?:(?:credit|debit) ?)?(?:card|cc) ?(?:number|num|no|nr)|(?:credit|debit) ?card|card pan",
    _CARD_CODE: r"(?:cvv|cvc)(?: ?(?:code|number))?|(?:card|cc) ?(?:csc|security code|pin)",
    _ONE_TIME_CODE: r"t?otp(?: ?(?:code|token))?|one ?time ?(?:code|password|passcode|pin)"
    r"|(?:fa|mfa|two ?factor|sms|verification|authenticator) ?code|(?:fa|mfa|two ?factor) ?token",
    _PASSWORD: r"(?:new|old|current|confirm|user)?(?:pass ?(?:word|phrase|code)|passwd)"
    r"(?: (?:confirm|confirmation|again|repeat))?|(?:new|old|current|confirm|user|login) pwd",
}
_BY_NAME = {kind: re.compile(rf"\b(?:{ending})$") for kind, ending in _ENDINGS.items()}
_NOT_A_SECRET = re.compile(
    r"\b(?:gift|loyalty|library|member|membership|rewards?|club|id|sim|playing|trading|masked)\b.*card"
    r"|^(?:has|is|use|show|hide|include|remember|forgot|requires?|send|resend) "
)
_TYPES_OF_SECRETS = {"string", "integer", "number"}


def sensitive_parameters(tool: Tool, fields: Sequence[FormField]) -> dict[str, str]:
    """What each such parameter takes, by its path. A field that the browser keeps from the agent does not count."""
    fields_by_name = {field.name: field for field in fields}
    found = {}
    for parameter in parameters(tool.input_schema):
        field = fields_by_name.get(parameter.path)
        if _takes_free_text(parameter) and (kind := _kind(parameter, field)):
            found[parameter.path] = kind
    return found


def _takes_free_text(parameter: Parameter) -> bool:
    """A switch or a choice, such as `show_password`, holds no secret."""
    has_fitting_type = not parameter.types or bool(_TYPES_OF_SECRETS.intersection(parameter.types))
    return has_fitting_type and not (parameter.values or parameter.nests)


def _kind(parameter: Parameter, field: FormField | None) -> str | None:
    is_masked = field.type == "password" if field else 'format: "password"' in parameter.limits
    # Sites write autocomplete="new-password" on search boxes and the like, to turn autofill off.
    tokens = field.autocomplete.lower().split() if field and field.type not in ("search", "email", "url") else []
    for token in tokens:
        if token in _BY_AUTOCOMPLETE:
            return _BY_AUTOCOMPLETE[token]
    words = words_of(parameter.path)
    if not _NOT_A_SECRET.search(words):
        for kind, ending in _BY_NAME.items():
            if ending.search(words):
                return kind
    return _PASSWORD if is_masked else None
