"""What we know of the values of `format`."""

import re

_WIDER = {
    "int8": ("int16",), "int16": ("int32",), "int32": ("int64", "double"),
    "uint8": ("uint16", "int16"), "uint16": ("uint32", "int32"), "uint32": ("uint64", "int64"), "float": ("double",),
    "url": ("uri",), "uri": ("uri-reference", "iri"), "uri-reference": ("iri-reference",), "iri": ("iri-reference",),
    "email": ("idn-email",), "hostname": ("idn-hostname",), "ipv4": ("ip", "ipvanyaddress"),
    "ipv6": ("ip", "ipvanyaddress"), "uuid4": ("uuid",), "uuid7": ("uuid",), "uuid": ("guid",),
}  # fmt: skip
_ALLOW_ALL = ("int64", "double", "password", "textarea")
# Each is lenient: it only finds a text that is plainly something else.
_SHAPES = {
    "date": r"\d{4}-\d\d-\d\d",
    "date-time": r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d.*",
    "time": r"\d\d:\d\d.*",
    "duration": r"-?P.+",
    "email": r"[^@]+@.+",
    "uri": r"[A-Za-z][A-Za-z0-9+.-]*:.*",
    "uuid": r"[0-9A-Fa-f-]{32,36}",
}
_KNOWN = {*_SHAPES, *_ALLOW_ALL, *_WIDER, *(name for wider in _WIDER.values() for name in wider)}


def is_known(name: str) -> bool:
    return name in _KNOWN


def implies(names: frozenset[str], other: str) -> bool:
    """Whether each value that has all these formats has the other one too."""
    wider = frozenset(each for name in names for each in _WIDER.get(name, ()))
    return other in _ALLOW_ALL or other in names or (bool(wider) and implies(wider, other))


def has_format(value: object, name: str) -> bool | None:
    """None if we cannot tell."""
    if isinstance(value, str) and name in _SHAPES:
        return bool(re.fullmatch(_SHAPES[name], value))
    if isinstance(value, int | float) and (sized := re.fullmatch(r"(u?)int(8|16|32)", name)):
        least = 0 if sized[1] else -(1 << int(sized[2]) - 1)
        return least <= value < least + (1 << int(sized[2]))
    return True if name in (*_ALLOW_ALL, "float") else None
