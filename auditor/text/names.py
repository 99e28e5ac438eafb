"""The words in the name of a tool or a parameter."""

import re


def words_of(name: str) -> str:
    """`card number` for `cardNumber`, `card_number`, `card[number]` or `Card Number 2`."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
