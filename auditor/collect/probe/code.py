"""Splits JavaScript into its structure and its values, which is less than parsing it. Pure."""

import re
import zlib
from collections import defaultdict
from typing import NamedTuple

_VALUE_GROUPS = 512
_CONTEXT_CHARACTERS = 60
# Where this is wrong, as with a quote in a regular expression, some code counts as a value, and is still compared.
# Each branch matches once it has started, which keeps the time linear.
_PIECE = re.compile(
    r"""(?P<key>["'][\w$-]++["']\s*+:)
    | (?P<comment>//[^\r\n]*+ | /\*.*?(?:\*/|\Z))
    | (?P<value>"(?:[^"\\\r\n]++|\\.)*+ | '(?:[^'\\\r\n]++|\\.)*+ | `(?:[^`\\]++|\\.)*+)(?P<end>["'`]?)
    | (?P<number>\b[^\W\d]*+\d\w*+(?:\.\d++)*+)
    """,
    re.DOTALL | re.VERBOSE,
)
_STATEMENT_END = re.compile(r"[;,{}\n]")
_PER_REQUEST_NAME = re.compile(
    r"(?i)(?:nonce|[cx]srf\w*|token|timestamp|(?:session|request|trace)[-_]?id)[\s\"'\]]*+[:=(]\s*+\Z"
)
_TIME = re.compile(r"\b(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:\.\d+)?|\b[12]\d{9}(?:\d{3})*(?:\.\d+)?\b")


class Code(NamedTuple):
    structure: list[str]
    """Each line, with all its punctuation and without its values and its indentation."""
    values: dict[int, list[str]]
    """Strings, comments and words with a digit, grouped by the code before them. Nonces and times are left out."""


def split_code(text: str) -> Code:
    """So `cartItems: 3` is in another group than `name: "search"`, and one can vary while the other is compared."""
    pieces: list[str] = []
    values: defaultdict[int, list[str]] = defaultdict(list)
    position, before = 0, ""
    for match in _PIECE.finditer(text):
        code = text[position : match.start()] + (match["key"] or "")
        position, before = match.end(), (before + code)[-_CONTEXT_CHARACTERS:]
        if match["key"]:
            pieces.append(code)
            continue
        context = "comment" if match["comment"] else _STATEMENT_END.split(before)[-1].strip()
        if not _PER_REQUEST_NAME.search(context):
            values[zlib.crc32(context.encode()) % _VALUE_GROUPS].append(_TIME.sub("", match[0]))
        pieces += [code, "_", match["end"] or ""]
        before += "_"
    lines = "".join([*pieces, text[position:]]).splitlines()
    return Code([line.strip() for line in lines if line.strip()], values)
